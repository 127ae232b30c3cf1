"""The tracker follows several people through a source, with as few runs of its detectors as will do.

In each frame the pose model follows each person from their last pose, and optical flow follows those without one.
When the scheduler asks for it, the small detector searches the frame, and the large one too if that leaves a doubt.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from wardsight.core.arrays import Floats
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception.appearance import brightness_step
from wardsight.perception.detector import DETECTOR, Detections, PersonDetector
from wardsight.perception.motion import Thumbnail
from wardsight.perception.pose import POSE_ESTIMATOR, PoseEstimator
from wardsight.perception.scheduler import DetectionScheduler
from wardsight.perception.second_opinion import SecondOpinions
from wardsight.perception.small_detector import SMALL_DETECTOR
from wardsight.perception.tracker_settings import TRACKER_SETTINGS, TrackerSettings
from wardsight.perception.tracks import Tracks
from wardsight.runtime.threads import POOL

READ_AHEAD = 3
"""Frames of a recording that are read ahead, so that a detection which can be foreseen runs beside the poses."""

KnownBoxes = Callable[[Frame, Floats | None], Detections]
"""Returns the people in a frame. It is also given the only box that needs searching, or None for the whole frame."""


class _PendingDetection(NamedTuple):
    """This is a run of the detector that has been started on a frame that is still to come."""

    tick: int
    future: Future[Detections]


class Tracker:
    """This class tracks the people in one source, and gives each a number that stays theirs.

    detector: the large detector, whose word is final.
    small_detector: does the routine searches. Without one, the large detector does them all.
    live: True if frames come in real time, so that none may wait for later ones.
    known_boxes: takes the place of both detectors where it is already known who is where.
    """

    def __init__(
        self,
        detector: PersonDetector = DETECTOR,
        pose_estimator: PoseEstimator = POSE_ESTIMATOR,
        settings: TrackerSettings = TRACKER_SETTINGS,
        small_detector: PersonDetector | None = SMALL_DETECTOR,
        *,
        live: bool = False,
        known_boxes: KnownBoxes | None = None,
    ) -> None:
        routine = small_detector or detector
        self._detect = known_boxes or (lambda frame, within: routine.detect(frame.pixels, within=within))
        self._checker = detector if small_detector and not known_boxes else None
        self._settings = settings
        self._live = live
        self._tracks = Tracks(pose_estimator, settings)
        self._shape: tuple[int, ...] = ()
        self._tick = 0

    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        """Yield each of a stretch of frames with its people. The result does not depend on the timing of threads."""
        tracks = self._tracks
        pending: _PendingDetection | None = None
        previous: Thumbnail | None = None
        for frame, coming in _with_coming(frames, 0 if self._live else READ_AHEAD):
            thumbnail = Thumbnail.of(frame)
            if self._must_restart(frame):
                tracks.people, previous, pending = [], None, None
            self._shape, self._tick = frame.shape, frame.tick
            light_step = 0.0
            if previous and tracks.people:
                light_step = brightness_step(previous.brightness, thumbnail.brightness)
                tracks.follow(frame, previous, thumbnail, light_step)

            due: float = frame.tick
            if previous is None:
                scheduler = DetectionScheduler(frame.tick, thumbnail, self._settings, self._live)
                opinions = SecondOpinions(frame.tick, self._settings.second_opinion, self._live)
            else:
                due = min(scheduler.next_run(frame, thumbnail, tracks.people), opinions.due)
            if light_step > self._settings.lighting.recovery_step and not all(person.pose for person in tracks.people):
                due = frame.tick

            # A still picture has no later frame in which a doubt could be settled.
            alone = previous is None and not coming and not self._live
            if pending and pending.tick == frame.tick:
                self._apply(frame, thumbnail, pending.future.result(), scheduler, opinions, alone)
                pending = None
            elif frame.tick >= due:
                found = self._detect(frame, scheduler.search_area(frame, tracks.people))
                self._apply(frame, thumbnail, found, scheduler, opinions, alone)
            elif not pending and (ahead := _first_from(due, coming, frame.shape)):
                future = POOL.submit(self._detect, ahead, scheduler.search_area(ahead, tracks.people))
                pending = _PendingDetection(ahead.tick, future)

            tracks.forget(frame)
            previous = thumbnail
            yield frame, tracks.shown_in(frame)

    def _must_restart(self, frame: Frame) -> bool:
        """Tell whether the picture has another shape, or has been away for longer than people are remembered."""
        # An empty room needs no detection after a gap, which under overload would only cause the next gap.
        long_gap = bool(self._tracks.people) and frame.tick - self._tick > self._settings.memory
        return frame.shape != self._shape or long_gap

    def _apply(
        self,
        frame: Frame,
        thumbnail: Thumbnail,
        found: Detections,
        scheduler: DetectionScheduler,
        opinions: SecondOpinions,
        alone: bool,
    ) -> None:
        """Bring the tracks into line with a routine search, and have the large detector check it if need be."""
        tracks, tick = self._tracks, frame.tick
        trusted = opinions.without_refuted(found)
        with scheduler.recording_run(tick, thumbnail, tracks.people):
            missed = tracks.update(frame, trusted, final=not self._checker)
        if self._checker:
            opinions.weigh(frame, tracks, trusted, missed, scheduler.has_unchecked_motion())
            if alone or opinions.is_wanted(tick):
                checked = self._checker.detect(frame.pixels)
                opinions.record(tick, found, checked, tracks.crowded)
                scheduler.mark_checked()
                seen_by_small = set(tracks.visible()) - set(missed)
                missed = tracks.update(frame, checked, final=True)
                for person in tracks.visible():
                    person.elusive = person not in seen_by_small and person not in missed
            else:
                awaiting_check = [] if tracks.crowded else tracks.unaccounted_for(missed, frame)
                missed = [person for person in missed if not (person.elusive or person in awaiting_check)]
        for person in missed:
            person.mark_missed()


def _with_coming(frames: Iterable[Frame], ahead: int) -> Iterator[tuple[Frame, Sequence[Frame]]]:
    """Yield each frame with up to `ahead` of those that follow it."""
    held: deque[Frame] = deque()
    for frame in frames:
        held.append(frame)
        if len(held) > ahead:
            yield held.popleft(), held
    while held:
        yield held.popleft(), held


def _first_from(tick: float, frames: Sequence[Frame], shape: tuple[int, ...]) -> Frame | None:
    """Return the first of these frames from a tick on, unless the picture changes its shape before it."""
    alike = itertools.takewhile(lambda frame: frame.shape == shape, frames)
    return next((frame for frame in alike if frame.tick >= tick), None)
