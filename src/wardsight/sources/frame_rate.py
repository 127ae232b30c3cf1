"""This module decides whether frames come often enough for actions to be recognised in them."""

from collections import deque
from dataclasses import dataclass
from statistics import fmean

from wardsight.core.frame import FPS
from wardsight.core.window import BRIDGED


@dataclass(frozen=True)
class FrameRateSettings:
    """These numbers say when a source is slow. They follow from the gaps that a window can bridge. Times are ticks.

    longest_step: the longest step between frames that is interpolated.
    jitter: how much longer one step may be, while the last `averaged_steps` keep the pace.
    remembered_breaks: how many of the latest breaks are weighed.
    recovery: how long frames must come without a break for earlier breaks to be forgotten.
    """

    longest_step: int = BRIDGED + 1
    jitter: int = 2
    averaged_steps: int = 6
    remembered_breaks: int = 8
    recovery: int = 5 * FPS


SETTINGS = FrameRateSettings()


class FrameRateMonitor:
    """A monitor follows one source's ticks. The source is slow if breaks keep taking over half of its time."""

    def __init__(self) -> None:
        self._tick: int | None = None
        self._steps = deque([SETTINGS.longest_step] * SETTINGS.averaged_steps, maxlen=SETTINGS.averaged_steps)
        self._breaks: deque[int] = deque(maxlen=SETTINGS.remembered_breaks)
        self._covered_after: deque[int] = deque(maxlen=SETTINGS.remembered_breaks)
        self._slow = False

    def update(self, tick: int) -> bool:
        """Take the next frame's tick, and return whether the source is slow."""
        previous, self._tick = self._tick, tick
        if previous is None:
            return False
        step = tick - previous
        self._steps.append(step)
        if self._is_break(step):
            self._breaks.append(step)
            self._covered_after.append(0)
            # The longest break is left out, because one outage is no pattern.
            self._slow |= sum(self._breaks) - max(self._breaks) > sum(self._covered_after)
        elif self._breaks:
            self._covered_after[-1] += step
            if self._covered_after[-1] >= SETTINGS.recovery or sum(self._covered_after) > 2 * sum(self._breaks):
                self._breaks.clear()
                self._covered_after.clear()
                self._slow = False
        return self._slow

    def _is_break(self, step: int) -> bool:
        if step <= SETTINGS.longest_step:
            return False
        keeps_pace = fmean(self._steps) < SETTINGS.longest_step + 0.6
        return step > SETTINGS.longest_step + SETTINGS.jitter or not keeps_pace
