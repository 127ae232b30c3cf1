"""`wardsight.advise`."""

import threading
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from wardsight.actions.decisions import THRESHOLD
from wardsight.actions.model import Model
from wardsight.api.inputs import Folder, Locations, each_in_order, sources_of, watcher_in
from wardsight.core.arrays import Pixels
from wardsight.core.errors import InputError
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.records import Event, Summary
from wardsight.perception.finders import POSES
from wardsight.pipeline.watching import Watcher
from wardsight.room.activities import ActivityClassifier
from wardsight.room.advice import Advice, Basis, Situation, advice_for
from wardsight.room.lookout import Lookout, situation_in
from wardsight.room.occupancy import Polygon
from wardsight.room.vocabulary import read_vocabulary
from wardsight.runtime.devices import running_on
from wardsight.sources.pictures import frame_of, read_picture
from wardsight.sources.source import CLIP_SUFFIXES, PICTURE_SUFFIXES, TRACKS_SUFFIX, Source

Box = Sequence[float]


def advise(
    paths: Locations | Pixels | Image.Image,
    *,
    model: Folder | None = None,
    vocabulary: Folder | None = None,
    doors: Sequence[Box] = (),
    device: str = "cpu",
    progress: Callable[[int, int], None] | None = None,
) -> Generator[Advice, None, None]:
    """Yield a disinfection robot's advice for each picture or clip, in order. It is no safety interlock.

    A file that cannot be read gets `defer`, and `InputError` is raised once the others are done.

    paths: or one picture in memory, as a Pillow image or a (height, width, 3) array of RGB bytes.
    model: gives a clip's events. vocabulary: your own file of activities and their levels.
    doors: where people may leave, each as x1, y1, x2, y2 in shares of the picture.
    """
    trained = watcher_in(model)
    if trained.finder is not POSES:
        raise InputError(f"{model}: this model does not find people who keep still, so advice cannot rest on it")
    polygons = [_polygon(door) for door in doors]
    name, stop = (
        ActivityClassifier(read_vocabulary(None if vocabulary is None else Path(vocabulary))),
        threading.Event(),
    )
    name.vocabulary.check_events(trained.classes.names, vocabulary)

    def basis(source: Source) -> Basis:
        return "picture" if source.suffix in PICTURE_SUFFIXES else "video"

    def run(source: Source) -> Advice:
        if basis(source) == "picture":
            return advice_for(source.name, situation_in(read_picture(source).pixels, name), "picture")
        return advice_for(source.name, _at_the_end(source, trained, Lookout(name, polygons), stop), "video")

    def unreadable(source: Source) -> Advice:
        return advice_for(source.name, Situation(doubt="it cannot be read"), basis(source))

    with running_on(device):
        if isinstance(paths, np.ndarray | Image.Image):
            yield advice_for("picture", situation_in(_pixels_of(paths), name), "picture")
        else:
            sources = sources_of(paths, CLIP_SUFFIXES | PICTURE_SUFFIXES)
            yield from each_in_order(run, sources, stop, progress, unreadable)


def _pixels_of(picture: Pixels | Image.Image) -> Pixels:
    if isinstance(picture, np.ndarray):
        if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
            raise InputError(
                f"a picture is (height, width, 3) of uint8, and this is {picture.shape} of {picture.dtype}"
            )
        picture = Image.fromarray(picture)
    return frame_of(picture).pixels


def _at_the_end(source: Source, model: Model, lookout: Lookout, stop: threading.Event) -> Situation:
    def observe(frame: Frame | None, people: People, seconds: float | None) -> None:
        if people.utc and frame:
            raise InputError(f"{source.name}: a live source has no end to give advice for")
        if frame:
            lookout.see(frame, people)

    doubt = "saved tracks hold no pictures to look at" if source.suffix == TRACKS_SUFFIX else None
    for record in Watcher(source, model, THRESHOLD, stop, observe):
        if isinstance(record, Event):
            lookout.hear(record)
        elif isinstance(record, Summary):
            if record.error:
                raise InputError(record.error)
            doubt = doubt or next(iter(record.notes), None)
    return lookout.situation(doubt)


def _polygon(door: Box) -> Polygon:
    if np.shape(door) != (4,) or not (0 <= door[0] < door[2] <= 1 and 0 <= door[1] < door[3] <= 1):
        raise InputError(f"door {door}: give each as x1, y1, x2, y2, in shares of the picture, from 0 to 1")
    x1, y1, x2, y2 = door
    return [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]
