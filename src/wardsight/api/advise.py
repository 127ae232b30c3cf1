"""`wardsight.advise` gives a disinfection robot's advice for pictures and recordings."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from wardsight.actions.activity import Activity
from wardsight.api.inputs import Folder, Locations, Mask, corrections_of, each_in_order, sources_of, watcher_in
from wardsight.core.arrays import Pixels
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS
from wardsight.core.records import Event, Summary
from wardsight.perception.finders import POSES
from wardsight.pipeline.observations import ActivitySample, Observation, Seen
from wardsight.pipeline.stream import PipelineSettings, observe_picture, observe_recording
from wardsight.room.advice import Advice, Basis, advice_for
from wardsight.room.exits import Polygon
from wardsight.room.monitor import RECORDED, RoomMonitor, RoomStatus
from wardsight.room.vocabulary import Vocabulary, read_vocabulary
from wardsight.runtime.devices import running_on
from wardsight.sources.masking import masked_share
from wardsight.sources.pictures import frame_of, read_picture
from wardsight.sources.source import CLIP_SUFFIXES, PICTURE_SUFFIXES, Source

Box = Sequence[float]


def advise(
    paths: Locations | Pixels | Image.Image,
    *,
    model: Folder | None = None,
    vocabulary: Folder | None = None,
    doors: Sequence[Box] = (),
    rotate: int | None = None,
    aspect: float | str | None = None,
    fps: float | str | None = None,
    masks: Iterable[Mask] | None = None,
    device: str = "cpu",
    progress: Callable[[int, int], None] | None = None,
) -> Generator[Advice]:
    """Yield a disinfection robot's advice for each picture or clip, in order. It is no safety interlock.

    A file that cannot be read gets `defer`, and `InputError` is raised once the others are done.

    paths: or one picture in memory, as a Pillow image or a (height, width, 3) array of RGB bytes.
    model: gives a clip's events.
    vocabulary: your own file of activities and their levels.
    doors: the only ways out, each as x1, y1, x2, y2 in shares of the picture. With none, those are its edges.
    rotate, aspect, fps, masks: correct the pictures, as in `watch`. Nobody is seen under a mask.
    """
    trained = watcher_in(model)
    if trained.finder is not POSES:
        raise InputError(f"{model}: this model does not find people who keep still, so advice cannot rest on it")
    polygons = [_polygon(door) for door in doors]
    corrections = corrections_of(rotate=rotate, aspect=aspect, fps=fps, masks=masks)
    levels = read_vocabulary(None if vocabulary is None else Path(vocabulary))
    levels.check_events(trained.classes.names, vocabulary)
    activities, stop = levels.activity_settings(), threading.Event()
    masked = masked_share(corrections.masks)

    def advise_on(source: Source) -> Advice:
        if _basis(source) == "picture":
            stream = observe_picture(read_picture(source), activities)
        else:
            settings = PipelineSettings(search_for_people=True, activities=activities)
            stream = observe_recording(source, trained, settings, stop)
        return _advice_at_the_end(source.name, stream, _basis(source), levels, polygons, masked)

    def unreadable(source: Source) -> Advice:
        return advice_for(source.name, RoomStatus(doubt="it cannot be read"), _basis(source))

    with running_on(device):
        if isinstance(paths, np.ndarray | Image.Image):
            stream = observe_picture(frame_of(_image_of(paths), corrections), activities)
            yield _advice_at_the_end("picture", stream, "picture", levels, polygons, masked)
        else:
            sources = sources_of(paths, CLIP_SUFFIXES | PICTURE_SUFFIXES, corrections)
            yield from each_in_order(advise_on, sources, stop, progress, unreadable)


def _advice_at_the_end(
    name: str,
    stream: Iterable[Observation],
    basis: Basis,
    vocabulary: Vocabulary,
    doors: Sequence[Polygon],
    masked: float,
) -> Advice:
    """Run a room monitor over a whole stream, on the recording's own clock."""
    seconds = 0.0
    monitor = RoomMonitor(lambda: seconds, RECORDED, doors)
    soiled: dict[str, Activity] = {}
    last_activity = None
    for observation in stream:
        match observation:
            case Seen():
                seconds = observation.people.tick / FPS
            case Event():
                last_activity = Activity(observation.label, observation.confidence)
            case ActivitySample():
                last_activity = observation.activity
            case Summary(error=str(error)):
                raise InputError(error)
        monitor.update(observation)
        if contamination := vocabulary.contamination_in(observation):
            soiled[contamination.label] = contamination
    return advice_for(name, monitor.status(), basis, list(soiled.values()), last_activity, masked)


def _basis(source: Source) -> Basis:
    return "picture" if source.suffix in PICTURE_SUFFIXES else "video"


def _image_of(picture: Pixels | Image.Image) -> Image.Image:
    if isinstance(picture, Image.Image):
        return picture
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
        raise InputError(f"a picture is (height, width, 3) of uint8, and this is {picture.shape} of {picture.dtype}")
    return Image.fromarray(picture)


def _polygon(door: Box) -> Polygon:
    if np.shape(door) != (4,) or not all(0 <= share <= 1 for share in door):
        raise InputError(f"door {door}: give each as x1, y1, x2, y2, in shares of the picture, from 0 to 1")
    x1, y1, x2, y2 = door
    if x2 <= x1:
        raise InputError(f"door {door}: it has no width; x2, its right side, must be greater than x1")
    if y2 <= y1:
        raise InputError(f"door {door}: it has no height; y2, its bottom, must be greater than y1")
    return [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]
