"""Any source as a stream of people, whether they are found in its pictures or read from a track file."""

import threading
from collections.abc import Iterator
from pathlib import Path

from wardsight.features import appearance
from wardsight.media.decoding import check_file
from wardsight.media.frame import Frame
from wardsight.media.sources import TRACKS_SUFFIX, Source
from wardsight.media.video import open_video
from wardsight.people import detector, pose
from wardsight.people.people import People
from wardsight.people.tracker import Tracker
from wardsight.people.trackfile import read_tracks
from wardsight.runtime.threads import read_ahead

Step = tuple[Frame | None, People]

PICTURE_NETWORKS = (detector.NETWORK, pose.LANDMARKS, pose.FINDER, appearance.NETWORK)


def prepare_for_pictures() -> None:
    """Do the downloads of a first run now, and not one by one in the middle of it."""
    for network in PICTURE_NETWORKS:
        network.prepare()


class SavedTracks:
    live, seconds, ticks = False, None, 0

    def __init__(self, path: Path, stop: threading.Event) -> None:
        self._path, self._stop = path, stop
        self.notes: list[str] = []

    def stretches(self) -> Iterator[Iterator[Step]]:
        yield self._steps()

    def _steps(self) -> Iterator[Step]:
        for people in read_tracks(self._path, self.notes):
            if self._stop.is_set():
                return
            yield None, people


class TrackedVideo:
    """Decoding, tracking and the reader each have a thread, and so overlap."""

    def __init__(self, source: Source, stop: threading.Event) -> None:
        self._video = open_video(source, stop)
        self.live, self.seconds, self.notes = self._video.live, self._video.seconds, self._video.notes

    @property
    def ticks(self) -> int:
        return self._video.ticks

    def stretches(self) -> Iterator[Iterator[Step]]:
        """A stretch ends where a live source's connection does."""
        prepare_for_pictures()
        tracker = Tracker()
        for frames in self._video.stretches():
            yield read_ahead(tracker.follow(frames if self.live else read_ahead(frames, 8)), 8)


def open_feed(source: Source, stop: threading.Event) -> SavedTracks | TrackedVideo:
    return SavedTracks(check_file(source), stop) if source.suffix == TRACKS_SUFFIX else TrackedVideo(source, stop)
