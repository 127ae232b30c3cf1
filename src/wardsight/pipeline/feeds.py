"""Any source as a stream of people, whether they are found in its pictures or read from a track file."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from wardsight.actions.model import Model
from wardsight.actions.recogniser import Step
from wardsight.core.errors import InputError
from wardsight.core.frame import Frame
from wardsight.core.records import Disconnected
from wardsight.pipeline.reading import NEEDS_PIXELS
from wardsight.runtime.threads import read_ahead
from wardsight.sources.freeze import FreezeDetector
from wardsight.sources.opening import check_file
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_tracks
from wardsight.sources.video import open_video

log = logging.getLogger(__name__)


class Feed(ABC):
    """As `Recording` and `LiveVideo`, but with the people in each frame."""

    live = False
    seconds: float | None = None
    notes: list[str]

    @property
    def ticks(self) -> int:
        return 0

    @abstractmethod
    def stretches(self) -> Iterator[Iterator[Step]]: ...


class SavedTracks(Feed):
    def __init__(self, path: Path, stop: threading.Event) -> None:
        self._path, self._stop = path, stop
        self.notes = []

    def stretches(self) -> Iterator[Iterator[Step]]:
        yield self._steps()

    def _steps(self) -> Iterator[Step]:
        for people in read_tracks(self._path, self.notes):
            if self._stop.is_set():
                return
            yield None, people


class TrackedVideo(Feed):
    """Decoding, tracking and the reader each have a thread, and so overlap."""

    def __init__(self, source: Source, model: Model, stop: threading.Event) -> None:
        self._video, self._model, self._name = open_video(source, stop), model, source.name
        self.live, self.seconds, self.notes = self._video.live, self._video.seconds, self._video.notes

    @property
    def ticks(self) -> int:
        return self._video.ticks

    def stretches(self) -> Iterator[Iterator[Step]]:
        """A stretch ends where a live source's connection does."""
        for network in self._model.picture_networks:  # a first run's downloads come now, and not in its middle
            network.prepare()
        tracker = self._model.finder.start(self.live)
        for frames in self._video.segments():
            if isinstance(frames, Disconnected):
                continue
            yield read_ahead(
                tracker.follow(_while_alive(frames, self._name) if self.live else read_ahead(frames, 8)), 8
            )


def _while_alive(frames: Iterable[Frame], name: str) -> Iterator[Frame]:
    """A camera that sends one picture over and over leaves a gap, and not a quiet room."""
    pulse = FreezeDetector()
    for frame in frames:
        was_frozen = pulse.frozen
        pulse.update(frame, frame.grey)
        if pulse.frozen != was_frozen:
            log.warning("%s: %s", name, "live again" if was_frozen else "frozen, so it is not being watched")
        if not pulse.frozen:
            yield frame


def open_feed(source: Source, model: Model, stop: threading.Event) -> Feed:
    if source.suffix != TRACKS_SUFFIX:
        return TrackedVideo(source, model, stop)
    if model.needs_pixels:
        raise InputError(f"{source.name}: {NEEDS_PIXELS}")
    return SavedTracks(check_file(source), stop)
