"""Whether a camera is really being watched."""

import time
from collections import deque
from dataclasses import replace
from typing import Literal

from wardsight.core.frame import FPS, Fault, Frame
from wardsight.core.people import People
from wardsight.sources.quality import ImageQuality

State = Literal["starting", "online", "overloaded", "offline", "frozen", "dark", "blank", "slow"]
WATCHED = ("online", "overloaded")
BLIND = ("offline", "frozen", "dark", "blank")

SILENCE = 7.0
"""Seconds with no picture after which a camera is offline."""
LATE = 3.0
"""The delay, in seconds, from which it is overloaded. So it is while it has dropped a tenth of its recent frames."""


class Health:
    """Times are on the monotonic clock. cause: why the last attempt to connect failed."""

    def __init__(self) -> None:
        self._sight, self._recent = ImageQuality(), deque[int](maxlen=10 * FPS)
        self.heard = self.sighted = time.monotonic()
        self.connected = False
        self._fault: Fault | None = None
        self.frames = self.dropped = self.connections = 0
        self._delays = deque([0.0], maxlen=FPS)
        self.cause: str | None = None

    def see(self, frame: Frame | None, people: People) -> None:
        assert people.utc
        self._delays.append(max(time.time() - people.utc.timestamp(), 0))
        self.heard = time.monotonic()
        self.frames, self.dropped = self.frames + 1, self.dropped + people.dropped
        self._recent.append(people.dropped)
        if frame:  # this outlives a connection, so a picture that comes back frozen is known at once
            self._fault = self._sight.update(replace(frame, tick=round(self.heard * FPS)))
        self.connected, self.cause = True, None
        if not self._fault:
            self.sighted = self.heard

    @property
    def delay(self) -> float:
        """The worst of its last few frames."""
        return max(list(self._delays))

    @property
    def state(self) -> State:
        if time.monotonic() - self.heard > SILENCE or not self.connected:
            return "offline" if self.connections or time.monotonic() - self.heard > 2 * SILENCE else "starting"
        recent = list(self._recent)
        behind = self.delay > LATE or sum(recent) > max(len(recent), 5 * FPS) / 10
        return self._fault or ("overloaded" if behind else "online")
