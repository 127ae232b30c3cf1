"""This module joins the frames in which a sound is heard into bouts, so that a fit of coughs counts once."""

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.heard import HeardBout
from wardsight.core.sound import RATE
from wardsight.perception.sound.spectrogram import FRAME

FRAME_SECONDS = FRAME / RATE
MIN_PROBABILITY = 0.1
"""A frame below this is no part of any bout."""
MAX_PAUSE = 1.0
"""The seconds of quiet that end a bout. A breath between two coughs is shorter."""
MAX_LENGTH = 10.0
"""The seconds after which a bout is given although it goes on, so that a ringing alarm is not reported late."""
EDGE_SHARE = 0.4
"""A bout starts and ends where its probability is this share of its peak, so a murmur beside it does not move it."""


class BoutFinder:
    """This finds the bouts of one kind of sound, frame by frame.

    labels: all of the detector's. columns: the places among them of those that share these bouts.
    """

    def __init__(self, labels: tuple[str, ...], columns: list[int]) -> None:
        self._labels = labels
        self._own = np.isin(np.arange(len(labels)), columns)
        self._frames = 0
        self._heard: dict[int, Floats] = {}  # the probabilities of the open bout's frames, by their numbers

    @property
    def settled(self) -> float:
        """Return the seconds before which no further bout will start."""
        return min(self._heard, default=self._frames) * FRAME_SECONDS

    def add(self, probabilities: Floats) -> list[HeardBout]:
        """Return the bouts that end with these (frames, labels) probabilities."""
        bouts = []
        for frame in probabilities * self._own:
            if frame.sum() >= MIN_PROBABILITY:
                self._heard[self._frames] = frame
            self._frames += 1
            pause = (self._frames - 1 - max(self._heard, default=self._frames)) * FRAME_SECONDS
            if pause >= MAX_PAUSE or self._frames * FRAME_SECONDS - self.settled >= MAX_LENGTH:
                bouts += self.finish()
        return bouts

    def finish(self) -> list[HeardBout]:
        """Return the open bout, if there is one."""
        if not self._heard:
            return []
        numbers, frames = np.array(list(self._heard)), np.array(list(self._heard.values()))
        self._heard = {}
        totals = frames.sum(axis=1)
        clear = totals >= EDGE_SHARE * totals.max()
        probabilities = totals.max() * frames[clear].sum(axis=0) / totals[clear].sum()
        start, end = (round(float(number) * FRAME_SECONDS, 3) for number in (numbers[clear][0], numbers[clear][-1] + 1))
        return [HeardBout(start, end, dict(zip(self._labels, probabilities.tolist(), strict=True)))]
