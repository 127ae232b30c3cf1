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
    """start: gives a follower for one source. networks: those that it runs.
    personal: its subjects are people, and not the picture as a whole.
    guided: gives a follower that is told where people are, and so runs no detector.
    """

    name: str
    start: Callable[[], Following]
    networks: tuple[Network, ...] = ()
    personal: bool = True
    guided: Callable[[Detector], Following] | None = None


class _WholeFrame:
    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        return ((frame, People.without_poses(frame, [1], np.array([[0, 0, *frame.size]]))) for frame in frames)


POSES = Finder("poses", Tracker, (detector.NETWORK, pose.LANDMARKS, pose.FINDER), guided=Tracker)
REGIONS = Finder("regions", RegionTracker)
FRAME = Finder("frame", _WholeFrame, personal=False)
