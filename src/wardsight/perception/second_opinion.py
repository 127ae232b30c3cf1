"""The small detector does the tracker's routine work, and this module says when the large one must check it."""

import math
from collections.abc import Sequence

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import Frame
from wardsight.perception.detector import Detections
from wardsight.perception.person import Person
from wardsight.perception.tracker_settings import SecondOpinionSettings
from wardsight.perception.tracks import Tracks


class SecondOpinions:
    """This class times the large detector's runs in one unbroken stretch of frames, which begins at `tick`.

    live: True to check the first frame as well. A camera runs for days, where a recording may last only seconds.
    """

    def __init__(self, tick: int, settings: SecondOpinionSettings, live: bool) -> None:
        self._given = False
        self._settings = settings
        self._last = -math.inf if live else tick
        self._wanted_at = math.inf
        self._pressing = False
        self._paid_off_at = -math.inf  # each run puts this further off, which limits their rate but allows a burst
        self._refuted: Floats = np.zeros((0, 4))

    @property
    def due(self) -> float:
        """This is the tick at which a doubt must be settled, or infinity if there is none."""
        settings = self._settings
        credit = settings.crowd_pause if self._pressing else (settings.burst - 1) * settings.pause
        return max(self._wanted_at, self._paid_off_at - credit)

    def weigh(self, frame: Frame, tracks: Tracks, found: Detections, missed: Sequence[Person], motion: bool) -> None:
        """Note what a run of the small detector leaves in doubt. A doubt that is not pressing may clear up by itself.

        found, missed: its boxes, and those in sight who got none. motion: True if something moved that it cannot name.
        """
        vanished = tracks.unaccounted_for(missed, frame)
        unproven = [each for each in tracks.visible() if not each.number or not (each.pose or each.vouched_for)]
        half_proven = any(person.vouched_for for person in unproven)
        pressing = half_proven or any(not person.pose for person in vanished)
        if not self._given:  # whoever was there from the start has no need to move, so any sign of them counts
            pressing |= bool(unproven) or not tracks.people or tracks.shows_stranger(found.xyxy)
        doubtful = bool(vanished or unproven or motion)
        self._pressing |= pressing
        if doubtful or self._pressing:
            self._wanted_at = min(self._wanted_at, frame.tick + (0 if pressing else self._settings.patience))
        else:
            self._wanted_at = math.inf

    def is_wanted(self, tick: int) -> bool:
        """Tell whether the large detector should search the frame that the small one has just searched."""
        return tick >= self.due or tick - self._last >= self._settings.routine

    def without_refuted(self, found: Detections) -> Detections:
        """Drop the small detector's boxes that lie where the large one saw nobody."""
        return found.only(~(boxes.iou(found.xyxy[:, None], self._refuted) > self._settings.same_place).any(1))

    def record(self, tick: int, small: Detections, large: Detections, crowded: bool) -> None:
        """Record what both found in one frame. In a crowd there is always some doubt, so runs are further apart."""
        settings = self._settings
        self._given = True
        self._last, self._wanted_at, self._pressing = tick, math.inf, False
        self._paid_off_at = max(self._paid_off_at, tick) + (settings.crowd_pause if crowded else settings.pause)
        suspects = np.vstack([self._refuted, self.without_refuted(small).xyxy])
        supported = (boxes.covered(suspects[:, None], large.xyxy) > settings.min_support).any(1)
        self._refuted = suspects[~supported][-settings.max_refuted :]
