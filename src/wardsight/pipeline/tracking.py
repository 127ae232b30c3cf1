"""The first stage gives the people in each frame and what is heard, from pictures and sound or from saved poses."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from wardsight.actions.model import Model
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Frame
from wardsight.core.heard import Heard
from wardsight.core.people import People
from wardsight.core.records import Disconnected, Summary
from wardsight.core.sound import RATE
from wardsight.pipeline.listening import LiveListener, RecordingListener, listen
from wardsight.pipeline.observations import Observation, Opened, Seen
from wardsight.runtime.threads import read_ahead
from wardsight.sources import clock
from wardsight.sources.decoding import NoVideoError
from wardsight.sources.live import LiveVideo
from wardsight.sources.opening import check_file
from wardsight.sources.skeleton_files import SkeletonOptions
from wardsight.sources.skeletons.reading import read_skeletons
from wardsight.sources.sound import SoundChunk, declared_seconds, recorded_sound
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_track_file
from wardsight.sources.video import Recording, open_video, shortfall

NEEDS_PIXELS = "this model needs the pictures, which saved tracks do not hold"
FROM_SKELETONS = "judged from skeletons alone: depth and fingers are estimated, and no picture confirms or finds a fall"
READ_AHEAD = 8
"""Frames by which decoding may run ahead of tracking, and tracking ahead of the later stages."""
SILENCE = 1 / 2**15
"""Samples that vary by less than this hold no sound. It is one step of 16 bits."""


def track_people(
    source: Source, model: Model, stop: threading.Event, keep_trying: bool = False, last_person: int = 0
) -> Iterator[Observation]:
    """Yield `Opened`, a `Seen` for each frame, each `Heard`, a `Disconnected` for each break, and a `Summary` last.

    The summary holds only what the source knows: its notes, its error, and how long it has been live.
    `keep_trying` and `last_person` are as in `PipelineSettings`.
    """
    notes: list[str] = []
    if source.sound is not False and not model.sound_detector:
        source = replace(source, sound=False)
    try:
        if stop.is_set():
            summary = Summary(source.name, stopped=True)
        elif source.suffix == TRACKS_SUFFIX:
            summary = yield from _read_saved_tracks(source, model, stop, last_person, notes)
        elif source.holds_skeletons:
            summary = yield from _read_skeletons(source, model, stop, notes)
        else:
            summary = yield from _track_video(source, model, stop, keep_trying, last_person)
    except InputError as error:
        summary = Summary(source.name, notes=tuple(notes), error=str(error))
    yield summary


def with_quality(frame: Frame, people: People, personal: bool) -> People:
    """Return `people` with the frame's fault. A dark or plain picture is usable while someone can be read in it."""
    readable = personal and people.readable.any()
    if frame.fault is None or (readable and frame.fault in ("dark", "blank")):
        return people
    return replace(people, fault=frame.fault, frozen_for=frame.frozen_for)


def _track_video(
    source: Source, model: Model, stop: threading.Event, keep_trying: bool, last_person: int
) -> Generator[Observation, None, Summary]:
    try:
        video = open_video(source, stop, keep_trying)
    except NoVideoError as error:
        if error.has_sound and source.kind == "file" and source.wants_sound(live=False):
            return (yield from _listen_to_file(source, model, stop))
        if error.has_sound and source.kind == "file":
            why = "its sound is not to be used" if model.sound_detector else "this model knows no sounds"
            raise InputError(f"{error}, and {why}") from None
        raise
    yield Opened(video.live, video.seconds)
    for network in model.picture_networks:  # a first run's downloads come now, and not in its middle
        network.prepare()
    tracker = model.finder.start(video.live)
    listener = _listener_for(video, model)
    try:
        for segment in video.segments():
            if isinstance(segment, Disconnected):
                yield from listener.until(video.ticks / FPS) if listener else ()
                yield segment
                continue
            # Decoding, tracking and the later stages each have a thread, and so overlap. A live source has its own.
            frames = segment if video.live else read_ahead(segment, READ_AHEAD)
            for frame, people in read_ahead(tracker.follow(frames), READ_AHEAD):
                people = _renumbered(with_quality(frame, people, model.finder.personal), last_person)
                yield Seen(people, frame, _delay_of(people) if video.live else 0.0)
                yield from listener.until((people.tick + 1) / FPS) if listener else ()
    finally:
        last_heard = listener.finish() if listener else ()
    yield from last_heard
    seconds = video.ticks / FPS if video.live else 0.0
    return Summary(source.name, seconds, notes=tuple(video.notes), stopped=stop.is_set() and not video.live)


def _listener_for(video: Recording | LiveVideo, model: Model) -> RecordingListener | LiveListener | None:
    if isinstance(video, Recording):
        return RecordingListener(video.sound(), detector) if (detector := model.sound_detector) else None
    return LiveListener(video.sound, detector) if video.sound and (detector := model.sound_detector) else None


def _listen_to_file(source: Source, model: Model, stop: threading.Event) -> Generator[Observation, None, Summary]:
    """Listen to a file of sound alone. One in which every sample is the same has nothing to judge."""
    assert model.sound_detector
    if not Path(source.location).is_file():
        raise InputError(f"{source.name}: holds no video, and sound is not read from a pipe; save it to a file")
    audible, end = False, 0.0

    def noted(chunk: SoundChunk | None) -> SoundChunk | None:
        nonlocal audible, end
        if chunk and len(chunk.samples):
            audible = audible or bool(chunk.samples.std() > SILENCE)
            end = chunk.start + len(chunk.samples) / RATE
        return chunk

    yield Opened(live=False)
    yield from listen(map(noted, recorded_sound(source, stop)), model.sound_detector)
    if stop.is_set():
        return Summary(source.name, stopped=True)
    if not audible:
        raise InputError(f"{source.name}: holds no video, and nothing can be heard in its sound")
    note = shortfall(end, declared_seconds(source))
    return Summary(source.name, notes=(note,) if note else ())


def _read_saved_tracks(
    source: Source, model: Model, stop: threading.Event, last_person: int, notes: list[str]
) -> Generator[Observation, None, Summary]:
    if model.needs_pixels:
        raise InputError(f"{source.name}: {NEEDS_PIXELS}")
    path = check_file(source)
    yield Opened(live=source.replay)
    for saved in _replayed(path, stop) if source.replay else read_track_file(path, notes):
        if stop.is_set():
            break
        if isinstance(saved, People):
            yield Seen(_renumbered(saved, last_person), None, _delay_of(saved) if source.replay else 0.0)
        elif source.wants_sound(live=False):
            yield saved
    return Summary(source.name, notes=tuple(notes), stopped=stop.is_set() and not source.replay)


def _read_skeletons(
    source: Source, model: Model, stop: threading.Event, notes: list[str]
) -> Generator[Observation, None, Summary]:
    if model.needs_pixels:
        raise InputError(f"{source.name}: {NEEDS_PIXELS}")
    if source.replay:
        raise InputError(f"{source.name}: skeletons cannot stand for a camera; `watch --save-tracks` converts them")
    path = Path(source.location) if Path(source.location).is_dir() else check_file(source)
    frames = read_skeletons(path, SkeletonOptions(source.corrections.fps, source.axes), notes)
    yield Opened(live=False)
    yield from map(Seen, takewhile(lambda _: not stop.is_set(), frames))
    return Summary(source.name, notes=(*notes, FROM_SKELETONS), stopped=stop.is_set())


def _replayed(path: Path, stop: threading.Event) -> Iterable[People | Heard]:
    """Yield saved tracks in real time, over and over. Each time round, they are other people."""
    started, tick, highest = clock.now(), -1, 0
    while True:
        first_tick, last_person = tick + 1, highest
        for saved in read_track_file(path, []):
            if isinstance(saved, Heard):
                yield saved.later(first_tick / FPS)
                continue
            people, tick = _renumbered(saved, last_person), first_tick + saved.tick
            highest = int(people.ids.max(initial=highest))
            due = started + tick / FPS
            if stop.wait(max(due - clock.now(), 0)):
                return
            yield replace(people, tick=tick, utc=clock.utc_at(due))
        if tick < first_tick:
            raise InputError(f"{path.name}: holds no frames")


def _renumbered(people: People, last_person: int) -> People:
    return replace(people, ids=people.ids + last_person) if last_person else people


def _delay_of(people: People) -> float:
    assert people.utc
    return max(time.time() - people.utc.timestamp(), 0.0)
