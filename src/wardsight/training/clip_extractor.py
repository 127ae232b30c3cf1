"""The work on one view of one video: decoding, tracking and encoding crops. A cluster's worker may do it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.actions.crop_buffer import CropEncoder, Encodings, Ticks, key_of
from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame, relit
from wardsight.core.people import People
from wardsight.core.window import sightings
from wardsight.perception.detector import Detections
from wardsight.perception.finders import Finder
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording
from wardsight.training.datasets.samples import Span
from wardsight.training.views import View

AT_ONCE = 4
"""Groups that are encoded in one call."""

CropGroup = tuple[int, Ticks]
"""A person's number, and a group of their ticks to encode."""


@dataclass(frozen=True)
class ClipExtractor:
    """view: None for the file as it is. within: the only seconds to read, if not all. gamma: as in `relit`."""

    source: Source
    view: View | None
    within: Sequence[Span]
    gamma: float

    def frames(self) -> Iterator[Frame]:
        return map(self._shown, self._plain())

    def tracked(self, finder: Finder, known: Mapping[int, Floats] | None) -> list[People]:
        """known: the boxes in the plain view, by tick."""

        def moved(frame: Frame, _: object) -> Detections:
            assert known and self.view
            xyxy = self.view.move(plain) if len(plain := known[frame.tick]) else plain
            xyxy = xyxy[boxes.extent(xyxy).min(1) >= 8]
            return Detections(xyxy, np.ones(len(xyxy)))

        follower = finder.guided(moved) if known and finder.guided else finder.start()
        return [people for _, people in follower.follow(self.frames())]

    def encoded(self, encoder: CropEncoder, wanted: set[CropGroup], frames: Sequence[People]) -> Encodings:
        """A crop is held only until the last group that needs it is complete."""
        needs = Counter((person, tick) for person, ticks in wanted for tick in set(ticks))
        waiting, needed_ticks = sorted(wanted, key=lambda group: (-max(group[1]), group)), {tick for _, tick in needs}
        crops, ready, found = {}, {}, dict[str, Floats]()
        for frame, people in zip(self._plain(), frames, strict=False):
            if frame.tick not in needed_ticks:
                continue
            shown = self._shown(frame)
            for person, seen in sightings(people).items():
                if needs[person, frame.tick]:
                    crops[person, frame.tick] = encoder.cut(shown, seen)
            while waiting and max(waiting[-1][1]) <= frame.tick:
                person, ticks = waiting.pop()
                ready[key_of(person, ticks)] = [crops[person, tick] for tick in ticks]
                for tick in set(ticks):
                    needs[person, tick] -= 1
                    if not needs[person, tick]:
                        del crops[person, tick]
            if ready and (len(ready) >= AT_ONCE or not waiting):
                found.update(zip(ready, encoder.encode(list(ready.values())).astype(np.float16), strict=True))
                ready = {}
            if not waiting:
                break
        return found

    def _plain(self) -> Iterator[Frame]:
        for frame in open_recording(self.source).frames():
            if not self.within or any(first * FPS - 1 <= frame.tick <= last * FPS + 1 for first, last in self.within):
                yield relit(frame, self.gamma)

    def _shown(self, frame: Frame) -> Frame:
        return self.view.show(frame) if self.view else frame
