"""The ways of finding the subjects of a source."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from wardsight.media.frame import Frame
from wardsight.people import detector, pose
from wardsight.people.people import People
from wardsight.people.tracker import Tracker
from wardsight.runtime.engine import Network


class Following(Protocol):
    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]: ...


@dataclass(frozen=True)
class Finder:
    """start: gives a follower for one source. networks: those that it runs."""

    name: str
    start: Callable[[], Following]
    networks: tuple[Network, ...] = ()


POSES = Finder("poses", Tracker, (detector.NETWORK, pose.LANDMARKS, pose.FINDER))
