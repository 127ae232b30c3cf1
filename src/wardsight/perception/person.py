"""This module holds what the tracker remembers of one person."""

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.perception.appearance import Lighting
from wardsight.perception.pose import Pose
from wardsight.perception.pose_cache import PoseCache
from wardsight.perception.tracker_settings import TrackerSettings


class Person:
    """This class is the state of one track. Positions are in the pixels of the analysed picture.

    number: 0 until they are known to be real.
    box: where they were at the tick `placed_at`.
    velocity: (2,) pixels a tick.
    appearance: the colours of their clothes, as seen in `lighting`. It is never stored.
    pose: None while it cannot be read. `posed_at` is the last tick at which it could.
    first_box: where they were first detected.
    vouched_for: True once the large detector has seen them.
    elusive: True if it last saw them where the small one did not.
    misses: the runs of a detector since one last saw them.
    hidden: True while they are out of sight, but remembered in case they come back.
    """

    def __init__(
        self, box: Floats, appearance: Floats, lighting: Lighting, tick: int, settings: TrackerSettings
    ) -> None:
        self._settings = settings
        self.number = 0
        self.box = box
        self.placed_at = tick
        self.velocity: Floats = np.zeros(2)
        self.appearance = appearance
        self.lighting = lighting
        self.pose: Pose | None = None
        self.posed_at = -np.inf
        self.pose_cache = PoseCache(settings.pose_cache)
        self.first_box = box
        self.vouched_for = False
        self.elusive = False
        self.misses = 0
        self.hidden = False
        self._course_box = box
        self._course_tick = tick
        self._ticks_followed = 1
        self._search_due = tick
        self._search_pause = settings.min_search_pause

    def predicted_box(self, tick: int) -> Floats:
        """Return their box if they kept their velocity since their course was last corrected."""
        elapsed = min(tick - self._course_tick, self._settings.max_prediction)
        return self._course_box + np.tile(self.velocity, 2) * elapsed

    def place(self, box: Floats, tick: int) -> None:
        """Record where they are, without correcting their course."""
        self.box = box
        self.placed_at = tick

    def shift(self, by: Floats) -> None:
        """Move all that is known of their place by the (2,) pixels of the camera's own motion."""
        corners = np.tile(by, 2)
        self.box, self.first_box = self.box + corners, self.first_box + corners
        self._course_box = self._course_box + corners
        self.pose = self.pose and self.pose.moved(by)
        self.pose_cache.shift(by)

    def is_search_due(self, tick: int) -> bool:
        """Tell whether their pose may be sought afresh."""
        return tick >= self._search_due

    def mark_searched(self, tick: int, found: bool) -> None:
        """Record a search for their pose. Each one that fails puts the next further off."""
        settings = self._settings
        self._search_due = tick if found else tick + self._search_pause
        longer = min(2 * self._search_pause, settings.max_search_pause)
        self._search_pause = settings.min_search_pause if found else longer

    def has_moved(self) -> bool:
        """Tell whether they have left the place at which they were first detected."""
        distance = np.linalg.norm(boxes.centre(self.box) - boxes.centre(self.first_box))
        return bool(distance > self._settings.min_travel * boxes.extent(self.box).max())

    def correct_course(self, box: Floats, tick: int, trust: float = 1.0) -> None:
        """Move their course towards a box by the share `trust`, and update their velocity."""
        predicted = self.predicted_box(tick)
        if elapsed := tick - self._course_tick:
            self._ticks_followed += elapsed
            # A new track has no velocity worth keeping, so it takes the mean of its steps.
            gain = max(trust * (1 - self._settings.velocity_decay**elapsed), elapsed / self._ticks_followed)
            self.velocity = self.velocity + gain * (boxes.centre(box) - boxes.centre(predicted)) / elapsed
        self._course_box = predicted + trust * (box - predicted)
        self._course_tick = tick

    def mark_missed(self) -> None:
        """Record a run of the detector that did not see them."""
        self.misses += 1
        allowed = self._settings.max_misses_with_pose if self.pose else self._settings.max_misses
        if self.misses >= allowed or not self.number:
            self.pose = None
            self.hidden = True

    def mark_detected(self, box: Floats, appearance: Floats, lighting: Lighting, tick: int, passing: bool) -> None:
        """Record the detector's box for them. If they are `passing`, it holds someone else's colours too."""
        if passing:
            self.correct_course(box, tick, self._settings.passing_trust)
        else:
            self.correct_course(self.box, tick)
        if not self.lighting.matches(lighting, self._settings.lighting):
            self.appearance, self.lighting = appearance, lighting
        elif not passing:
            weight = self._settings.appearance_update
            blend = (1 - weight) * self.appearance + weight * appearance
            self.appearance, self.lighting = blend / max(float(np.linalg.norm(blend)), 1e-6), lighting
        if self.pose:
            self.posed_at = tick
        self.misses = 0
        self.hidden = False

    def is_recent(self, tick: int) -> bool:
        """Tell whether they were in sight a moment ago."""
        return tick - self.placed_at <= self._settings.recent

    def is_at_edge(self, shape: tuple[int, ...]) -> bool:
        """Tell whether they are where people walk out of a picture of this array shape."""
        left, top, right, bottom = self.box.tolist()
        height, width = shape[:2]
        side, end = self._settings.side_margin, self._settings.end_margin
        return bool(
            left < side * width or right > (1 - side) * width or top > (1 - end) * height or bottom < end * height
        )

    def is_leaving(self, shape: tuple[int, ...]) -> bool:
        """Tell whether they are walking, upright, out of one side of a picture of this array shape."""
        if not self.is_at_edge(shape):
            return False
        width, height = boxes.extent(self.box)
        outwards = self.velocity[0] * np.sign(boxes.centre(self.box)[0] - shape[1] / 2)
        return bool(height > 2 * width and outwards > self._settings.min_leaving_speed * height)

    def is_on_course(self, box: Floats, tick: int) -> bool:
        """Tell whether a box lies where they are predicted to be."""
        predicted = self.predicted_box(tick)
        error = np.abs(boxes.centre(box) - boxes.centre(predicted)).max()
        return bool(error < self._settings.max_course_error * boxes.extent(predicted).max())

    def is_forgotten(self, tick: int, shape: tuple[int, ...]) -> bool:
        """Tell whether they have been hidden for too long to keep their number, or never had one."""
        if not self.hidden:
            return False
        memory = self._settings.memory_at_edge if self.is_at_edge(shape) else self._settings.memory
        return not self.number or tick - self.placed_at > memory
