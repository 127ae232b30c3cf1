"""This module tells whether a camera is really being watched."""

import time
from collections import deque
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from wardsight.core.frame import FAULTS, FPS, Fault
from wardsight.core.records import Disconnected
from wardsight.pipeline.observations import Observation, Problem, Seen

State = Literal["starting", "online", "overloaded", "offline"] | Fault
WATCHED = ("online", "overloaded")
BLIND = ("offline", *FAULTS)


@dataclass(frozen=True)
class HealthSettings:
    """These are the limits of a camera's states.

    silence: seconds with no picture after which it is offline. At the start it gets twice as long.
    late, dropped_share: it is overloaded from this delay in seconds, or while it drops this share of its frames.
    outage_shown: seconds for which an outage that has ended is remembered.
    """

    silence: float = 7.0
    late: float = 3.0
    dropped_share: float = 0.1
    outage_shown: float = 60.0


SETTINGS = HealthSettings()


@dataclass(frozen=True)
class Outage:
    """The camera was not watched for so many `seconds`. Its ends are on the monotonic clock, which skips suspend."""

    began: float
    ended: float
    seconds: float


class CameraHealth:
    """This follows one camera's observations. Its own thread updates it, and any other may read it.

    frames, dropped: the counts since the site started.
    listening: True if sound came with its latest frame, from a microphone that is not silent.
    problems: the lasting problem of each stage of the pipeline that has one.
    """

    def __init__(self) -> None:
        self.frames = self.dropped = 0
        self.problems: dict[str, str] = {}
        self.listening = False
        self._recent_drops = deque[int](maxlen=10 * FPS)
        self._delays = deque([0.0], maxlen=FPS)
        self._last_frame = self._last_watched = time.monotonic()
        self._last_watched_utc: datetime | None = None
        self._fault: Fault | None = None
        self._disconnection: Disconnected | None = None
        self._outage: Outage | None = None

    def update(self, observation: Observation) -> None:
        """Take the camera's next observation."""
        if isinstance(observation, Seen):
            self._on_frame(observation)
        elif isinstance(observation, Disconnected):
            self._disconnection = observation
        elif isinstance(observation, Problem):
            others = {stage: text for stage, text in self.problems.items() if stage != observation.stage}
            self.problems = others | ({observation.stage: observation.text} if observation.text else {})

    @property
    def state(self) -> State:
        """The camera's state, of which only those in `WATCHED` count as watched."""
        silence = time.monotonic() - self._last_frame
        if self._disconnection or silence > SETTINGS.silence * (1 if self.frames else 2):
            return "offline"
        if not self.frames:
            return "starting"
        drops = list(self._recent_drops)
        behind = self.delay > SETTINGS.late or sum(drops) > max(len(drops), 5 * FPS) * SETTINGS.dropped_share
        return self._fault or ("overloaded" if behind else "online")

    @property
    def cause(self) -> str | None:
        """Why the camera is not being watched, where its state does not say it all."""
        if disconnection := self._disconnection:
            return disconnection.cause
        if self.state == "slow":
            return "this machine cannot keep up" if any(list(self._recent_drops)) else FAULTS["slow"]
        return self.problems.get("orientation") if self.state == "turned" else None

    @property
    def delay(self) -> float:
        """The worst delay of its last few frames, in seconds."""
        return max(list(self._delays))

    @property
    def unwatched_seconds(self) -> float:
        """The time since its last usable frame, or since the start."""
        return time.monotonic() - self._last_watched

    @property
    def recent_outage(self) -> Outage | None:
        """The longest time without a usable frame that has lately ended."""
        outage = self._outage
        return outage if outage and time.monotonic() - outage.ended < SETTINGS.outage_shown else None

    def _on_frame(self, seen: Seen) -> None:
        people, now = seen.people, time.monotonic()
        assert people.utc
        self._delays.append(seen.delay)
        self._recent_drops.append(people.dropped)
        self._last_frame, self._fault, self._disconnection = now, people.fault, None
        self.listening = seen.listening
        self.frames += 1
        self.dropped += people.dropped
        if people.fault:
            return
        if self._last_watched_utc:
            seconds = max(now - self._last_watched, (people.utc - self._last_watched_utc).total_seconds())
            longest = self.recent_outage
            if seconds > max(longest.seconds if longest else 0, SETTINGS.late):
                self._outage = Outage(self._last_watched, now, seconds)
        self._last_watched, self._last_watched_utc = now, people.utc
