"""The first stage gives the people in each frame, whether they are found in pictures or read from a track file."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from wardsight.actions.model import Model
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.records import Disconnected, Summary
from wardsight.pipeline.observations import Observation, Opened, Seen
from wardsight.runtime.threads import read_ahead
from wardsight.sources import clock
from wardsight.sources.opening import check_file
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_tracks
from wardsight.sources.video import open_video

NEEDS_PIXELS = "this model needs the pictures, which saved tracks do not hold"
READ_AHEAD = 8
"""Frames by which decoding may run ahead of tracking, and tracking ahead of the later stages."""


def track_people(
    source: Source, model: Model, stop: threading.Event, keep_trying: bool = False, last_person: int = 0
) -> Iterator[Observation]:
    """Yield `Opened`, a `Seen` for each frame, a `Disconnected` for each break, and a `Summary` last.

    The summary holds only what the source knows: its notes, its error, and how long it has been live.
    `keep_trying` and `last_person` are as in `PipelineSettings`.
    """
    notes: list[str] = []
    try:
        if stop.is_set():
            summary = Summary(source.name, stopped=True)
        elif source.suffix == TRACKS_SUFFIX:
            summary = yield from _read_saved_tracks(source, model, stop, last_person, notes)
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
    video = open_video(source, stop, keep_trying)
    yield Opened(video.live, video.seconds)
    for network in model.picture_networks:  # a first run's downloads come now, and not in its middle
        network.prepare()
    tracker = model.finder.start(video.live)
    for segment in video.segments():
        if isinstance(segment, Disconnected):
            yield segment
            continue
        # Decoding, tracking and the later stages each have a thread, and so overlap. A live source has its own.
        frames = segment if video.live else read_ahead(segment, READ_AHEAD)
        for frame, people in read_ahead(tracker.follow(frames), READ_AHEAD):
            people = _renumbered(with_quality(frame, people, model.finder.personal), last_person)
            yield Seen(people, frame, _delay_of(people) if video.live else 0.0)
    seconds = video.ticks / FPS if video.live else 0.0
    return Summary(source.name, seconds, notes=tuple(video.notes), stopped=stop.is_set() and not video.live)


def _read_saved_tracks(
    source: Source, model: Model, stop: threading.Event, last_person: int, notes: list[str]
) -> Generator[Observation, None, Summary]:
    if model.needs_pixels:
        raise InputError(f"{source.name}: {NEEDS_PIXELS}")
    path = check_file(source)
    yield Opened(live=source.replay)
    for people in _replayed(path, stop) if source.replay else read_tracks(path, notes):
        if stop.is_set():
            break
        yield Seen(_renumbered(people, last_person), None, _delay_of(people) if source.replay else 0.0)
    return Summary(source.name, notes=tuple(notes), stopped=stop.is_set() and not source.replay)


def _replayed(path: Path, stop: threading.Event) -> Iterable[People]:
    """Yield saved tracks in real time, over and over. Each time round, they are other people."""
    started, tick, highest = clock.now(), -1, 0
    while True:
        first_tick, last_person = tick + 1, highest
        for people in read_tracks(path, []):
            people, tick = _renumbered(people, last_person), first_tick + people.tick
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
