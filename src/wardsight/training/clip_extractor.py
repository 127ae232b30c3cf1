"""The clip extractor decodes one view of one video, tracks its people and encodes their crops.

It holds no state, so a cluster's worker can do the work.
"""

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
from wardsight.pipeline.tracking import with_quality
from wardsight.sources.quality import ImageQuality
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording
from wardsight.training.datasets.samples import Span
from wardsight.training.views import View

GROUPS_PER_BATCH = 4
"""This many groups of crops are encoded in one call."""

CropGroup = tuple[int, Ticks]
"""A crop group is a person's number, with those of their ticks whose crops are encoded together."""


@dataclass(frozen=True)
class ClipExtractor:
    """The extractor reads one view of a recording.

    view: None for the file as it is.
    within: the only spans of seconds to read. If there are none, all is read.
    gamma: changes the light, as in `relit`.
    """

    source: Source
    view: View | None
    within: Sequence[Span]
    gamma: float

    def frames(self) -> Iterator[Frame]:
        """Decode the frames, as the view shows them."""
        return map(self._in_view, self._plain())

    def track_people(self, finder: Finder, known: Mapping[int, Floats] | None) -> list[People]:
        """Return the people in each frame. `known` has their boxes in the plain view by tick, to save detecting."""

        def moved(frame: Frame, _: object) -> Detections:
            assert known and self.view
            xyxy = self.view.move_boxes(plain) if len(plain := known[frame.tick]) else plain
            xyxy = xyxy[boxes.extent(xyxy).min(1) >= 8]
            return Detections(xyxy, np.ones(len(xyxy)))

        follower = finder.guided(moved) if known and finder.guided else finder.start()
        checked = map(ImageQuality().checked, self.frames())
        return [with_quality(frame, people, finder.personal) for frame, people in follower.follow(checked)]

    def encode_crops(self, encoder: CropEncoder, wanted: set[CropGroup], frames: Sequence[People]) -> Encodings:
        """Encode the wanted groups of crops. `frames` has the people that were found in each frame.

        A crop is held only until the last group that needs it is complete.
        """
        needs = Counter((person, tick) for person, ticks in wanted for tick in set(ticks))
        waiting = sorted(wanted, key=lambda group: (-max(group[1]), group))
        needed_ticks = {tick for _, tick in needs}
        crops, ready, found = {}, {}, dict[str, Floats]()
        for frame, people in zip(self._plain(), frames, strict=False):
            if frame.tick not in needed_ticks:
                continue
            shown = self._in_view(frame)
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
            if ready and (len(ready) >= GROUPS_PER_BATCH or not waiting):
                found.update(zip(ready, encoder.encode(list(ready.values())).astype(np.float16), strict=True))
                ready = {}
            if not waiting:
                break
        return found

    def _plain(self) -> Iterator[Frame]:
        for frame in open_recording(self.source).frames():
            if self.view and frame.tick % self.view.every:
                continue
            if not self.within or any(first * FPS - 1 <= frame.tick <= last * FPS + 1 for first, last in self.within):
                yield relit(frame, self.gamma)

    def _in_view(self, frame: Frame) -> Frame:
        return self.view.apply(frame) if self.view else frame
