"""One connection to a camera, as a feed that ends when the connection does."""

import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from wardsight.actions.model import Model
from wardsight.actions.recogniser import Step
from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS, Frame
from wardsight.pipeline.feeds import Feed
from wardsight.runtime.threads import read_ahead
from wardsight.site.config import Camera
from wardsight.sources.decoding import Decoder, Replay
from wardsight.sources.live import LiveFeed, utc_at
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_tracks

MASKED = 128


class Connection(Feed):
    """numbered: the camera's highest person number so far, from which this connection's go on."""

    live = True

    def __init__(self, camera: Camera, numbered: int, source: Source, model: Model, stop: threading.Event) -> None:
        self._camera, self._numbered, self.notes = camera, numbered, []
        self._mask = lru_cache(1)(self._drawn)
        if source.suffix == TRACKS_SUFFIX:
            self._steps = _replayed(Path(source.location), stop)
        else:
            decoder = Replay(source) if source.kind == "file" else Decoder(source)
            frames = next(LiveFeed(source, decoder, stop).stretches())
            self._steps = read_ahead(model.finder.start(live=True).follow(map(self._masked, frames)), 8)

    def stretches(self) -> Iterator[Iterator[Step]]:
        yield ((frame, replace(people, ids=people.ids + self._numbered)) for frame, people in self._steps)

    def _masked(self, frame: Frame) -> Frame:
        if not self._camera.masks:
            return frame
        return replace(frame, image=np.asarray(cv2.copyTo(*self._mask(frame.shape), frame.pixels)))

    def _drawn(self, shape: tuple[int, ...]) -> tuple[Pixels, Pixels]:
        mask = np.zeros(shape[:2], np.uint8)
        for polygon in self._camera.masks:  # one at a time, or where two overlap would be left open
            cv2.fillPoly(mask, [(np.array(polygon) * shape[1::-1]).round().astype(np.int32)], 1)
        return np.full(shape, MASKED, np.uint8), mask


def _replayed(path: Path, stop: threading.Event) -> Iterator[Step]:
    """Saved tracks in real time, over and over. Each time they are other people."""
    started, tick, highest = time.monotonic(), -1, 0
    while True:
        first, numbered = tick + 1, highest
        for people in read_tracks(path, []):
            tick, ids = first + people.tick, people.ids + numbered
            highest = int(ids.max(initial=highest))
            if stop.wait(max(started + tick / FPS - time.monotonic(), 0)):
                return
            yield None, replace(people, tick=tick, ids=ids, utc=utc_at(started + tick / FPS))
        if tick < first:
            return
