"""A finder is a way of finding the subjects of a source: people by their poses, moving regions, or the whole frame."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception.detector import DETECTOR, POSSIBLE, SURE, PersonDetector
from wardsight.perception.pose import POSE_ESTIMATOR, PoseEstimator
from wardsight.perception.regions import REGION_SETTINGS, PersonOdds, RegionTracker
from wardsight.perception.segmentation import SEGMENTER_SETTINGS
from wardsight.perception.small_detector import SMALL_DETECTOR
from wardsight.perception.tracker import KnownBoxes, Tracker
from wardsight.perception.tracker_settings import LARGE_DETECTOR_SETTINGS, TRACKER_SETTINGS, TrackerSettings
from wardsight.runtime.cache import digest_of
from wardsight.runtime.engine import Network


class SubjectTracker(Protocol):
    """A subject tracker follows the subjects of one source."""

    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        """Yield each of a stretch of frames with its subjects."""


@dataclass(frozen=True)
class Finder:
    """A finder makes a tracker for each source.

    cache_key: names all that its tracks depend on besides the video, so that they are never reused for another model.
    build: makes the tracker, given whether the source is live.
    networks: those that its trackers run.
    personal: True if its subjects are people, and not the picture as a whole.
    guided: makes a tracker that is told where people are, and so runs no detector.
    """

    cache_key: str
    build: Callable[[bool], SubjectTracker]
    networks: tuple[Network, ...] = ()
    personal: bool = True
    guided: Callable[[KnownBoxes], SubjectTracker] | None = None

    def start(self, live: bool = False) -> SubjectTracker:
        """Return a new tracker for one source. A live one answers each frame at once, and waits for no later one."""
        return self.build(live)


def pose_finder(
    detector: PersonDetector = DETECTOR,
    pose_estimator: PoseEstimator = POSE_ESTIMATOR,
    settings: TrackerSettings = TRACKER_SETTINGS,
    small_detector: PersonDetector | None = SMALL_DETECTOR,
) -> Finder:
    """Return a finder of people and their poses. The arguments are those of `Tracker`."""
    parts = [part for part in (detector, small_detector, pose_estimator) if part]
    return Finder(
        cache_key="-".join(["poses", *(part.name for part in parts), digest_of(settings, SURE, POSSIBLE)]),
        build=lambda live: Tracker(detector, pose_estimator, settings, small_detector, live=live),
        networks=tuple(network for part in parts for network in part.networks),
        guided=lambda known_boxes: Tracker(detector, pose_estimator, settings, known_boxes=known_boxes),
    )


def region_finder(person_odds: PersonOdds | None = None, odds_name: str = "all") -> Finder:
    """Return a finder of moving regions.

    person_odds: tells people from other things. Without it, every region counts.
    odds_name: must change whenever `person_odds` would give another result.
    """
    cache_key = f"regions-{odds_name}-{digest_of(REGION_SETTINGS, SEGMENTER_SETTINGS)}"
    return Finder(cache_key, lambda _: RegionTracker(person_odds))


class _WholeFrameTracker:
    """This tracker gives each frame as one subject."""

    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        """Yield each frame with one box around all of it."""
        return ((frame, People.without_poses(frame, [1], np.array([[0, 0, *frame.size]]))) for frame in frames)


POSES = pose_finder()
POSES_BY_LARGE_DETECTOR = pose_finder(settings=LARGE_DETECTOR_SETTINGS, small_detector=None)
"""This finder is slower, but runs only pretrained networks under permissive licences."""
REGIONS = region_finder()
FRAME = Finder("frame", lambda _: _WholeFrameTracker(), personal=False)
