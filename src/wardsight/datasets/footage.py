"""A labelled file's tracks and crops in each view. Tracks are cached by the file's content."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from wardsight.arrays import Pixels
from wardsight.datasets.views import VIEWS, View, make_view
from wardsight.media.frame import Frame
from wardsight.media.sources import TRACKS_SUFFIX, Source
from wardsight.media.video import open_recording
from wardsight.people import boxes
from wardsight.people.people import People
from wardsight.people.tracker import Tracker
from wardsight.people.trackfile import TrackWriter, read_tracks
from wardsight.runtime.cache import cache_folder, made_once
from wardsight.windows.crops import upper_body
from wardsight.windows.window import Window, sightings, whole_tracks

EXTRACTOR = 1
"""Raise this when a change to frames, views, tracking or crops outdates cached features."""


class Footage:
    """One view of one file. key: names its features in the cache. view: None for the file as it is."""

    def __init__(self, file: Path, key: str, view: View | None = None) -> None:
        self.file, self.key, self.view = file, key, view
        self.has_pixels = file.suffix.lower() != TRACKS_SUFFIX
        frames = list(self.people())
        self.tracks = whole_tracks(frames)
        self.size = frames[0].size if frames else (0, 0)
        self.sighted = {number: [f.tick for f in frames if number in f.ids] for number in self.tracks}
        """The ticks at which each person was really seen, not bridged."""

    def cached(self, suffix: str) -> Path:
        return cache_folder() / "features" / str(EXTRACTOR) / f"{self.key}{suffix}"

    def people(self) -> Iterator[People]:
        return read_tracks(made_once(self.cached(TRACKS_SUFFIX), self._track) if self.has_pixels else self.file)

    def crops(self, wanted: Collection[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], Pixels]]:
        """The crop for each person number and tick."""
        ticks = {tick for _, tick in wanted}
        for frame, people in zip(self._plain(), self.people(), strict=False):
            if frame.tick in ticks:
                shown = self._shown(frame)
                for number, seen in sightings(people).items():
                    if (number, frame.tick) in wanted:
                        yield (number, frame.tick), upper_body(shown, seen)

    def _plain(self) -> Iterator[Frame]:
        return open_recording(Source.at(self.file.absolute())).frames()

    def _shown(self, frame: Frame) -> Frame:
        return self.view.show(frame) if self.view else frame

    def _track(self, path: Path) -> None:
        with closing(TrackWriter(path)) as writer:
            for _, people in Tracker().follow(map(self._shown, self._plain())):
                writer.add(people)


def footage_of(file: Path) -> Iterator[Footage]:
    """The file as it is, and then in the other views if it is a video with someone in it."""
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()[:32]
    plain = Footage(file, f"{digest}-{VIEWS[0]}")
    yield plain
    if plain.has_pixels and plain.tracks:
        main, rng = max(plain.tracks.values(), key=prominence), np.random.default_rng(int(digest, 16))
        for name in VIEWS[1:]:
            yield Footage(file, f"{digest}-{name}", make_view(name, plain.size, main.xyxy[main.present], rng))


def prominence(track: Window) -> float:
    """Large for whoever a clip is probably about: near, long in view and readable."""
    return float((np.sqrt(boxes.area(track.xyxy)) * (0.5 + track.posed)).sum())
