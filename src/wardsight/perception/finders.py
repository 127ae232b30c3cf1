"""The ways of finding the subjects of a source."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception import detector, pose
from wardsight.perception.regions import RegionTracker
from wardsight.perception.tracker import Detector, Tracker
from wardsight.runtime.engine import Network


class Following(Protocol):
    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]: ...


@dataclass(frozen=True)
class Finder:
    """build: makes the tracker, given whether the source is live. networks: those that it runs.
    personal: its subjects are people, and not the picture as a whole.
    guided: gives a follower that is told where people are, and so runs no detector.
    """

    name: str
    build: Callable[[bool], Following]
    networks: tuple[Network, ...] = ()
    personal: bool = True
    guided: Callable[[Detector], Following] | None = None

    def start(self, live: bool = False) -> Following:
        """Return a new tracker for one source. A live one answers each frame at once, and waits for no later one."""
        return self.build(live)


class _WholeFrame:
    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        return ((frame, People.without_poses(frame, [1], np.array([[0, 0, *frame.size]]))) for frame in frames)


POSES = Finder(
    "poses", lambda live: Tracker(live=live), (detector.NETWORK, pose.LANDMARKS, pose.FINDER), guided=Tracker
)
REGIONS = Finder("regions", lambda _: RegionTracker())
FRAME = Finder("frame", lambda _: _WholeFrame(), personal=False)
