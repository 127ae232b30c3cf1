"""Label Studio's tasks become rows: timeline labels, video rectangles, regions of sound, and choices.

Its frames count from 1, and a range includes its last. They are not the video's own: the player numbers time by the
`frameRate` of the project's `<Video>` tag, 24 if it has none. An export holds that rate only in rectangles.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote

from wardsight.core.errors import InputError, listed
from wardsight.core.labels import OTHER, clean_label
from wardsight.sources.source import SOUND_SUFFIXES, VIDEO_SUFFIXES
from wardsight.training.datasets.exports.documents import read_xml
from wardsight.training.datasets.exports.fields import ACTION_FIELDS, PERSON_LABELS, action_in, columns_of
from wardsight.training.datasets.exports.label_studio_tasks import Annotation, Task, Value, read_tasks
from wardsight.training.datasets.exports.media import MEDIA_SUFFIXES, MediaFolder, in_pixels, size_and_length
from wardsight.training.datasets.rows import UNLABELLED, Row, cells_of
from wardsight.training.datasets.samples import Box, Span

CONFIG_NAME = "label_config.xml"
"""A file of this name beside an export holds its project's labelling configuration."""
DEFAULT_RATE = 24
RATE_FIELDS = ("fps", "framerate", "frame_rate")
MAX_OVERRUN = 1.0
"""A label may end so many seconds after its video does."""

_Cells = dict[str, str]


@dataclass
class _Region:
    """A region is a part of a recording, with the labels and the other fields that its controls give it."""

    value: Value
    labels: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def actions(self) -> list[str]:
        if (action := action_in(self.fields)) is not None:
            return [action] if action else []
        return [label for label in self.labels if label not in PERSON_LABELS]


def read_label_studio(path: Path, media: MediaFolder) -> list[Row]:
    """Return an export's rows. A task that cannot be used gives a row with a problem."""
    tasks = read_tasks(path)
    project = _Project(path, tasks)
    rows, by_file = [], defaultdict[Path, list[Task]](list)
    for task in tasks:
        try:
            if task.problem:
                raise InputError(task.problem)
            if task.annotations:
                by_file[_file_of(task, media)].append(task)
            else:
                rows.append(Row(task.place, {"label": UNLABELLED}))
        except InputError as error:
            rows.append(Row(task.place, {}, str(error)))
    for file, own in by_file.items():
        try:
            rows += [Row(own[0].place, cells | {"file": media.name_of(file)}) for cells in project.agreed(own, file)]
        except InputError as error:
            rows.append(Row(own[0].place, {}, str(error)))
    return rows


def _file_of(task: Task, media: MediaFolder) -> Path:
    """Return the recording that a task names: its video, or else its sound or picture. Nothing is fetched."""
    named = {path for value in task.data.values() if (path := _media_path(value))}
    for suffixes in (VIDEO_SUFFIXES, SOUND_SUFFIXES, MEDIA_SUFFIXES):
        paths = [path for path in named if path.suffix.lower() in suffixes]
        uploaded = {re.sub(r"^[0-9a-f]{8}-", "", path.name) for path in paths}  # an upload gets a random prefix
        if len(uploaded) > 1:
            raise InputError(f"names several recordings: {listed(sorted(uploaded))}")
        if paths:
            return media.find(*sorted(map(str, paths), key=len, reverse=True), *uploaded)
    raise InputError("its data names no video, sound or picture")


def _media_path(value: object) -> PurePosixPath | None:
    """Return the path in a field that names a recording, without any query, which may hold a signature."""
    if not isinstance(value, str):
        return None
    address, _, query = value.partition("?")
    path = PurePosixPath(parse_qs(query).get("d", [unquote(address)])[0].replace("\\", "/"))  # local-files/?d=
    return path if path.suffix.lower() in MEDIA_SUFFIXES else None


class _Project:
    """A project holds what must be known of all tasks to read any one: its controls, and its frame rate."""

    def __init__(self, path: Path, tasks: Sequence[Task]) -> None:
        annotations = [annotation for task in tasks for annotation in task.annotations]
        regions = [region for annotation in annotations for region in _regions(annotation)]
        self._has_regions = bool(regions)
        self._region_actions = {action for region in regions for action in region.actions}
        self._configured = _configured_rate(path.with_name(CONFIG_NAME))
        controls = {name for annotation in annotations for name in _choices(annotation)} - {"subject", "split"}
        named = sorted(controls.intersection(ACTION_FIELDS))
        if len(candidates := named or ([] if regions else sorted(controls))) > 1:
            raise InputError(f"{path}: any of the choices {listed(candidates)} may be the label; name that one action")
        self._label_control = candidates[0] if candidates else None

    def agreed(self, tasks: Sequence[Task], file: Path) -> list[_Cells]:
        """Return the rows of one recording, on which its ground truths, or else all its annotations, must agree."""
        pairs = [(task, annotation) for task in tasks for annotation in task.annotations]
        pairs = [pair for pair in pairs if pair[1].ground_truth] or pairs
        first, *others = (self._cells(task, annotation, file) for task, annotation in pairs)
        if any(other != first for other in others):
            cure = "keep one, or star one as the ground truth and export as JSON"
            raise InputError(f"{file.name} has {len(pairs)} annotations that differ; {cure}")
        return first

    def _cells(self, task: Task, annotation: Annotation, file: Path) -> list[_Cells]:
        choices, regions = _choices(annotation), _regions(annotation)
        shared = columns_of(_data_fields(task) | {name: ", ".join(values) for name, values in choices.items()})
        shared.pop(self._label_control or "", None)
        rows = list(self._timed_cells(task, regions, file))
        if rows:
            return sorted((shared | cells for cells in rows), key=lambda cells: (float(cells["start"]), cells["label"]))
        if self._label_control:
            labels = choices.get(self._label_control, [])
        else:
            labels = [
                each for values in choices.values() for each in values if clean_label(each) in self._region_actions
            ]
        if len(labels) > 1:
            raise InputError(f"the whole of {file.name} has several labels, {listed(labels)}; give each its own region")
        if labels:
            return [shared | {"label": action_in({"label": labels[0]}) or OTHER}]
        # Where actions are marked as regions, an annotation without any says that there are none.
        return [shared | {"label": OTHER if self._has_regions else UNLABELLED}]

    def _timed_cells(self, task: Task, regions: Sequence[_Region], file: Path) -> Iterator[_Cells]:
        if any(not region.labels and action_in(region.fields) is None for region in regions):
            raise InputError(f"a region of {file.name} has no label")
        is_video = file.suffix.lower() in VIDEO_SUFFIXES
        size, length = size_and_length(file) if regions and is_video else ((0, 0), None)
        for region in regions:
            value = region.value
            rate = self._rate(task, regions) if value.ranges or value.sequence else 1
            for (start, end), box in _spans(value, rate, length):
                if length and end > length + MAX_OVERRUN:
                    cause = f"is the frame rate {rate:g} wrong, or is" if value.start is None else "is"
                    raise InputError(f"a label ends at {end:.1f} s, and {file.name} at {length:.1f} s; {cause} it cut?")
                timing = cells_of((start, end), box and in_pixels(box, size))
                yield from (columns_of(region.fields) | timing | {"label": action} for action in region.actions)

    def _rate(self, task: Task, regions: Sequence[_Region]) -> float:
        """Return the frames to a second by which the labelling interface counted."""
        for keyframe in (each for region in regions for each in region.value.sequence):
            if keyframe.time and keyframe.frame:
                return keyframe.frame / keyframe.time
        stated = self._configured or next((f"${name}" for name in RATE_FIELDS if name in task.data), None)
        if stated is None:
            raise InputError(
                "timeline labels do not record their frame rate, which need not be the video's; save the project's "
                f"code, from Settings > Labeling Interface, as {CONFIG_NAME} beside the export"
            )
        text = str(task.data.get(clean_label(stated[1:])) if stated.startswith("$") else stated)
        if not re.fullmatch(r"\d{0,4}\.?\d+", text) or not float(text):
            raise InputError(f"the frame rate {stated} is {text!r}, which is not a number above 0")
        return max(float(text), 1 / float(text))  # Label Studio takes a number below 1 for the seconds of a frame


def _configured_rate(config: Path) -> str | None:
    """Return the `frameRate` of a labelling configuration, which may be a `$field`; or None if there is no file."""
    if not config.exists():
        return None
    videos = [each for each in read_xml(config).iter() if each.tag.lower() == "video"]
    rates = {{name.lower(): text for name, text in each.items()}.get("framerate", str(DEFAULT_RATE)) for each in videos}
    if len(rates) > 1:
        raise InputError(f"{config}: its <Video> tags have different frame rates")
    return rates.pop().strip() if rates else None


def _data_fields(task: Task) -> dict[str, str]:
    """Return the fields of a task's data that may be cohorts, which addresses and rates are not."""
    plain = {name: str(value) for name, value in task.data.items() if isinstance(value, str | int)}
    return {
        name: text for name, text in plain.items() if not (name in RATE_FIELDS or "://" in text or _media_path(text))
    }


def _answers(name: str, value: Value) -> list[str]:
    """Return a control's choices. Typed text counts only as the subject."""
    typed = [value.text] if isinstance(value.text, str) else value.text
    return value.choices or (typed if name == "subject" else [])


def _choices(annotation: Annotation) -> dict[str, list[str]]:
    """Return what each control says of the whole task."""
    choices = defaultdict[str, list[str]](list)
    for result in annotation.result:
        name = clean_label(result.from_name)
        if not result.value.is_region and (answers := _answers(name, result.value)):
            choices[name] += answers
    return choices


def _regions(annotation: Annotation) -> list[_Region]:
    regions: dict[object, _Region] = {}
    for number, result in enumerate(annotation.result):
        if (value := result.value).is_region:
            region = regions.setdefault((number,) if result.id is None else result.id, _Region(value))
            region.labels += map(clean_label, value.labels + value.timelinelabels)
            if answers := _answers(name := clean_label(result.from_name), value):
                region.fields[name] = ", ".join(answers)
    return list(regions.values())


def _spans(value: Value, rate: float, length: float | None) -> Iterator[tuple[Span, Box | None]]:
    """Yield each stretch of a region in seconds, with any box in shares of the picture."""
    if not (value.ranges or value.sequence):
        if value.start is None or value.end is None:
            raise InputError("a region lacks its start or its end")
        yield (value.start, value.end), None
    for each in value.ranges:
        yield (max(each.start - 1, 0) / rate, each.end / rate), None
    keyframes, run = sorted(value.sequence, key=lambda keyframe: keyframe.frame), []
    for keyframe in keyframes:
        run.append(keyframe)
        if keyframe.enabled and keyframe is not keyframes[-1]:
            continue
        last = (value.frame_count or math.ceil((length or 0) * rate)) if keyframe.enabled else keyframe.frame
        middle = min(run, key=lambda each: abs(2 * each.frame - run[0].frame - last))
        box = middle.x / 100, middle.y / 100, (middle.x + middle.width) / 100, (middle.y + middle.height) / 100
        yield (max(run[0].frame - 1, 0) / rate, last / rate), box
        run = []
