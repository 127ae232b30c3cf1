"""CVAT's XML, version 1.1, is read for a job, a task or a project of videos.

Its frames are those of the video as decoded, from 0, also where a task takes only a part or every nth. In a project,
each task's numbers go on from those of the task before it in the same subset. "CVAT for video" has tracks, and a
shape as a track of one frame. "CVAT for images" has each frame's shapes, and its tags.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree.ElementTree import Element

from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER, clean_label
from wardsight.sources.source import VIDEO_SUFFIXES
from wardsight.training.datasets.exports.documents import read_xml
from wardsight.training.datasets.exports.fields import PERSON_LABELS, action_in, columns_of
from wardsight.training.datasets.exports.media import MediaFolder, frame_times, in_pixels, size_and_length
from wardsight.training.datasets.rows import HELD_OUT, UNLABELLED, Row, cells_of
from wardsight.training.datasets.samples import Box


@dataclass(frozen=True)
class _Mark:
    """A mark says that an action lasts from a frame to before `stop`.

    track: the track's id; None for a tag or a lone shape. box: in CVAT's pixels. fields: its attributes.
    """

    label: str
    track: str | None
    frame: int
    stop: int
    box: Box | None
    fields: Mapping[str, str]


@dataclass
class _Task:
    """A task holds what the export says of one video.

    frames: those that were shown for labelling. offset: what the export adds to their numbers.
    size: the width and height to which boxes refer. annotated: True once anything is found to be drawn on it.
    """

    place: str
    source: str
    subset: str
    frames: range
    offset: int
    size: tuple[int, int]
    marks: list[_Mark] = field(default_factory=list)
    annotated: bool = False


def read_cvat(path: Path, media: MediaFolder) -> list[Row]:
    """Return an export's rows. A task that cannot be used gives a row with a problem."""
    root = read_xml(path)
    if root.tag != "annotations" or (meta := root.find("meta")) is None:
        raise InputError(f'{path}: is not in CVAT\'s own format; export as "CVAT for video"')
    try:
        tasks = _tasks(path, meta)
        _add_marks(root, tasks)
    except KeyError as error:
        raise InputError(f"{path}: an annotation has no {error}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    rows = []
    for task in tasks.values():
        try:
            rows += _rows(task, path, media)
        except InputError as error:
            rows.append(Row(task.place, {}, str(error)))
    return rows


def _tasks(path: Path, meta: Element) -> dict[str, _Task]:
    """Return the tasks by their ids, in the export's order."""
    tasks, offsets = {}, defaultdict[str, int](int)
    for own in meta.findall("project/tasks/task") or meta.findall("task") or meta.findall("job"):
        place = f"{path}, {own.tag} {own.findtext('name') or own.findtext('id')}"
        # A job's picture size stands beside it, and so did a task's source in early versions.
        size = [own.findtext(side) or meta.findtext(side) for side in ("original_size/width", "original_size/height")]
        if own.findtext("mode") != "interpolation" or not all(size):
            raise InputError(f"{place}: was made from pictures, and only tasks made from a video are read")
        step = re.search(r"step\s*=\s*([1-9]\d*)", own.findtext("frame_filter") or "")
        first, every = _whole(own.findtext("start_frame", "0"), "start_frame"), int(step[1]) if step else 1
        frames = range(first, first + _whole(own.findtext("size"), "size") * every, every)
        subset = own.findtext("subset") or ""
        source = own.findtext("source") or meta.findtext("source") or ""
        width, height = (max(_whole(side, "original_size"), 1) for side in size)
        tasks[own.findtext("id", "")] = _Task(place, source, subset, frames, offsets[subset], (width, height))
        offsets[subset] += frames.stop
    if not tasks:
        raise InputError(f"{path}: describes no job, task or project")
    return tasks


def _whole(text: str | None, what: str) -> int:
    if not re.fullmatch(r"\d{1,9}", (text or "").strip()):
        raise ValueError(f"the {what} {text!r} is not a whole number")
    return int(text or "")


def _add_marks(root: Element, tasks: dict[str, _Task]) -> None:
    changing = {
        clean_label(each.findtext("name", ""))
        for each in root.iterfind("meta//labels/label/attributes/attribute")
        if each.findtext("input_type") == "checkbox" and each.findtext("mutable") == "True"
    }

    def add(task: _Task, label: str, shape: Element, frame: int, stop: int, track: str | None = None) -> None:
        frame, stop = frame - task.offset, stop - task.offset
        if not task.frames.start <= frame < task.frames.stop:
            shown = f"{task.frames.start} to {task.frames.stop - 1}"
            raise InputError(f"{task.place}: {label} is on frame {frame}, and the task has only frames {shown}")
        fields = {clean_label(each.attrib["name"]): each.text or "" for each in shape.iterfind("attribute")}
        lasting = {name: value for name, value in fields.items() if name not in changing}
        ticked = [name for name in fields if name in changing and fields[name] == "true"]
        task.annotated = True
        task.marks += [
            _Mark(each, track, frame, stop, _box(shape), lasting) for each in _actions(label, fields, ticked)
        ]

    for element in root:
        if element.tag not in ("track", "image"):
            continue
        task = next(iter(tasks.values())) if len(tasks) == 1 else tasks.get(element.attrib["task_id"])
        if task is None:
            raise ValueError(f"an annotation is of task {element.attrib['task_id']}, which the export lacks")
        if element.tag == "image":
            frame = _whole(element.attrib["id"], "frame")
            for shape in element:
                add(task, shape.attrib["label"], shape, frame, frame + task.frames.step)
            continue
        shapes = sorted(((_whole(each.attrib["frame"], "frame"), each) for each in element), key=lambda pair: pair[0])
        stops = [frame for frame, _ in shapes[1:]] + [frame + task.frames.step for frame, _ in shapes[-1:]]
        shown = [(shape, frame, stop) for (frame, shape), stop in zip(shapes, stops, strict=True) if _inside(shape)]
        for shape, frame, stop in shown:
            add(task, element.attrib["label"], shape, frame, stop, element.attrib["id"] if len(shown) > 1 else None)


def _inside(shape: Element) -> bool:
    """Tell whether a shape is shown. A skeleton is outside once all its points are."""
    return any(each.get("outside") != "1" for each in shape.findall("points") or [shape])


def _actions(label: str, fields: Mapping[str, str], ticked: list[str]) -> list[str]:
    """Return what a shape says is being done: by its action attribute, a person's ticked boxes, or its own label."""
    action = action_in(fields)
    if clean_label(label) in PERSON_LABELS:
        return [*filter(None, [action]), *ticked]
    return [clean_label(label)] if action is None else [*filter(None, [action])]


def _box(shape: Element) -> Box | None:
    """Return the box around a rectangle, a polygon, points or a skeleton."""
    if shape.tag == "box":
        points = [f"{shape.attrib['xtl']},{shape.attrib['ytl']}", f"{shape.attrib['xbr']},{shape.attrib['ybr']}"]
    else:
        parts = [each for each in (shape, *shape.findall("points")) if each.get("outside") != "1"]
        points = [point for each in parts for point in each.get("points", "").split(";") if point]
    if wrong := [point for point in points if not re.fullmatch(r"-?\d{1,7}(\.\d*)?,-?\d{1,7}(\.\d*)?", point)]:
        raise ValueError(f"a {shape.tag} has the point {wrong[0]!r}, which is not two numbers")
    xs, ys = ([float(point.split(",")[axis]) for point in points] for axis in (0, 1))
    return (min(xs), min(ys), max(xs), max(ys)) if points and min(max(xs) - min(xs), max(ys) - min(ys)) > 4 else None


def _runs(marks: list[_Mark]) -> Iterator[_Mark]:
    """Join the marks of one label and track that follow on each other. A run has its middle mark's box."""
    series = defaultdict[tuple[str, str | None], list[list[_Mark]]](list)
    for mark in sorted(marks, key=lambda mark: mark.frame):
        runs = series[mark.label, mark.track]
        if runs and mark.frame <= runs[-1][-1].stop:
            runs[-1].append(mark)
        else:
            runs.append([mark])
    for run in sorted((run for runs in series.values() for run in runs), key=lambda run: run[0].frame):
        yield replace(run[len(run) // 2], frame=run[0].frame, stop=run[-1].stop)


def _rows(task: _Task, path: Path, media: MediaFolder) -> list[Row]:
    if not task.annotated:
        return [Row(task.place, {"label": UNLABELLED})]
    video = media.find(task.source) if task.source else _video_of_job(path, media)
    times, (size, _) = frame_times(video), size_and_length(video)
    count = len(times) - 1
    if task.frames[-1] > count:  # decoders may differ by one
        raise InputError(f"has frame {task.frames[-1]}, and {video.name} only {count} frames; is that another cut?")

    def seconds(first: int, stop: int) -> tuple[float, float]:
        return float(times[min(first, count - 1)]), float(times[min(stop, count)])

    is_part = task.frames.start > 0 or task.frames.stop < count - 1
    extent = seconds(task.frames.start, task.frames.stop) if is_part else None
    split = task.subset.lower() if task.subset.lower() in HELD_OUT else ""
    shared = {"file": media.name_of(video), "split": split}
    runs = list(_runs(task.marks))
    if not runs:  # people were drawn, and none of them acts
        return [Row(task.place, shared | {"label": OTHER} | cells_of(extent), extent=extent)]
    rows = []
    for run in runs:
        place, cells = f"{task.place}, frame {run.frame}", shared | columns_of(run.fields) | {"label": run.label}
        if run.stop - run.frame > task.frames.step:
            (width, height), box = task.size, run.box
            box = box and in_pixels((box[0] / width, box[1] / height, box[2] / width, box[3] / height), size)
            rows.append(Row(place, cells | cells_of(seconds(run.frame, run.stop), box), extent=extent))
        elif len(runs) == 1 and run.frame == task.frames.start:
            rows.append(Row(place, cells | cells_of(extent), extent=extent))
        else:
            cure = "draw a track, or tag each of its frames"
            rows.append(Row(place, {}, f"{run.label} is on this frame alone, which does not say how long; {cure}"))
    return rows


def _video_of_job(path: Path, media: MediaFolder) -> Path:
    """Return the video of an export that names none: that of the export's own name, or else the only one."""
    videos = [file for file in media.files if file.suffix.lower() in VIDEO_SUFFIXES]
    if len(videos := [file for file in videos if file.stem == path.stem] or videos) != 1:
        raise InputError(f"names no video; export the task, or name the export after its video, as hall{path.suffix}")
    return videos[0]
