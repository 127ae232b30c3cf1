"""Label Studio's two JSON layouts are parsed into the same tasks.

JSON has each task's `data` and `annotations`. JSON-MIN has a flat record for each annotation: the task's data, `id`,
each control's results under its name, and then `annotator`.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wardsight.core.errors import InputError
from wardsight.core.labels import clean_label
from wardsight.core.settings import first_problem
from wardsight.training.datasets.exports.documents import read_json

_Frame = Annotated[int, Field(ge=0, lt=10**9)]
_Seconds = Annotated[float, Field(ge=0, lt=10**7)]
_Percent = Annotated[float, Field(gt=-(10**4), lt=10**4)]


class _Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Range(_Model):
    """A range of a timeline has its first and last frame, from 1."""

    start: _Frame
    end: _Frame


class Keyframe(_Model):
    """A keyframe places a rectangle, in percent of the picture. If it is `enabled`, the rectangle stays after it.

    time: its frame over the frame rate that the labelling interface had.
    """

    frame: _Frame
    enabled: bool = True
    time: _Seconds | None = None
    x: _Percent
    y: _Percent
    width: _Percent
    height: _Percent


class Value(_Model):
    """A value is what one control says: of a timeline's ranges, a video's rectangle, seconds of sound, or the task."""

    ranges: list[Range] = []
    sequence: list[Keyframe] = []
    frame_count: _Frame | None = Field(None, alias="framesCount")
    start: _Seconds | None = None
    end: _Seconds | None = None
    labels: list[str] = []
    timelinelabels: list[str] = []
    choices: list[str] = []
    text: list[str] | str = []

    @property
    def is_region(self) -> bool:
        """This is True if it is about a part of the recording."""
        return bool(self.ranges or self.sequence) or self.start is not None or self.end is not None


class Result(_Model):
    """A result is one control's value. The results about one region share its `id`."""

    id: str | int | None = None
    from_name: str = ""
    value: Value = Value.model_validate({})


class Annotation(_Model):
    """An annotation is one person's work on a task."""

    result: list[Result]
    was_cancelled: bool | None = False
    ground_truth: bool | None = False


class _Task(_Model):
    data: dict[str, Any]
    annotations: list[Annotation] = []


@dataclass(frozen=True)
class Task:
    """A task is one recording's data, by field, with the annotations that were submitted. Predictions are not kept.

    place: where it stands, for messages. problem: why it could not be parsed, if it could not.
    """

    place: str
    data: dict[str, Any]
    annotations: list[Annotation]
    problem: str | None = None


def read_tasks(path: Path) -> list[Task]:
    """Return an export's tasks, or raise `InputError` if it is no export."""
    records = read_json(path)
    records = [records] if isinstance(records, dict) else records
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        records = []
    if not any({"data", "annotations"} <= record.keys() or "annotation_id" in record for record in records):
        raise InputError(f"{path}: is not an export of Label Studio's tasks; export as JSON or JSON-MIN")
    tasks = []
    for number, record in enumerate(records, 1):
        place = f"{path}, task {record.get('id', number)}"
        try:
            task = _Task.model_validate(_unflattened(record) if "annotation_id" in record else record)
        except ValidationError as error:
            tasks.append(Task(place, {}, [], first_problem(error, "no such field")))
        except ValueError as error:
            tasks.append(Task(place, {}, [], str(error)))
        else:
            data = {clean_label(name): value for name, value in task.data.items()}
            tasks.append(Task(place, data, [each for each in task.annotations if not each.was_cancelled]))
    return tasks


def _unflattened(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record of JSON-MIN as a task. Only the order of its keys tells a choice from a field of the data."""
    names = list(record)
    if not {"id", "annotator"} <= record.keys() or names.index("id") > names.index("annotator"):
        raise ValueError("its keys are not in the order of JSON-MIN, so its choices are unknown; export as JSON")
    results = []
    for name in names[names.index("id") + 1 : names.index("annotator")]:
        for value in record[name] if isinstance(record[name], list) else [record[name]]:
            results.append(
                {"from_name": name, "value": value if isinstance(value, dict) else {"choices": [str(value)]}}
            )
    annotations = [] if record["annotation_id"] in (None, "") else [{"result": results}]
    return {"data": {name: record[name] for name in names[: names.index("id")]}, "annotations": annotations}
