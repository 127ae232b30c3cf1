"""One connection to a camera, as a feed that ends when the connection does."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wardsight.actions.model import Model
from wardsight.actions.recogniser import Step
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS
from wardsight.core.records import Disconnected
from wardsight.pipeline.feeds import Feed
from wardsight.runtime.threads import read_ahead
from wardsight.site.config import Camera
from wardsight.sources.clock import now, utc_at
from wardsight.sources.corrections import Corrections
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_tracks
from wardsight.sources.video import open_video


class Connection(Feed):
    """numbered: the camera's highest person number so far, from which this connection's go on."""

    live = True

    def __init__(self, camera: Camera, numbered: int, source: Source, model: Model, stop: threading.Event) -> None:
        self._camera, self._numbered, self.notes = camera, numbered, []
        if source.suffix == TRACKS_SUFFIX:
            self._steps = _replayed(Path(source.location), stop)
        else:
            source = replace(source, corrections=Corrections(masks=camera.masks))
            frames = next(open_video(source, stop, keep_trying=True).segments(), iter(()))
            if isinstance(frames, Disconnected):
                raise InputError(frames.cause)
            self._steps = read_ahead(model.finder.start(live=True).follow(frames), 8)

    def stretches(self) -> Iterator[Iterator[Step]]:
        yield ((frame, replace(people, ids=people.ids + self._numbered)) for frame, people in self._steps)


def _replayed(path: Path, stop: threading.Event) -> Iterator[Step]:
    """Saved tracks in real time, over and over. Each time they are other people."""
    started, tick, highest = now(), -1, 0
    while True:
        first, numbered = tick + 1, highest
        for people in read_tracks(path, []):
            tick, ids = first + people.tick, people.ids + numbered
            highest = int(ids.max(initial=highest))
            if stop.wait(max(started + tick / FPS - now(), 0)):
                return
            yield None, replace(people, tick=tick, ids=ids, utc=utc_at(started + tick / FPS))
        if tick < first:
            return
