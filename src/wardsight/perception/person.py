"""What the tracker remembers of one person, and how well a box fits that memory."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import FPS
from wardsight.perception.pose import Pose
from wardsight.perception.stillness import Stillness


@dataclass(eq=False)
class Person:
    """number: 0 until they are known to be real.
    box: where they were at the tick `placed`. velocity: pixels a tick.
    look: the colours of their clothes, which tell apart people who cross. It is never stored.
    detected_before: an earlier run of the detector saw them. misses: its runs since it last did.
    hidden: out of sight, but remembered in case they come back.
    """

    box: Floats
    look: Floats
    placed: int
    number: int = 0
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    pose: Pose | None = None
    posed: int = -FPS * 60
    detected_before: bool = False
    misses: int = 0
    hidden: bool = False
    stillness: Stillness = field(default_factory=Stillness)

    def __post_init__(self) -> None:
        self._anchor, self._anchored, self._followed = self.box, self.placed, 1

    def expected(self, tick: int) -> Floats:
        """Their box if they kept their pace since the last `steer`, which is trusted for three seconds."""
        return self._anchor + np.tile(self.velocity, 2) * min(tick - self._anchored, 3 * FPS)

    def place(self, box: Floats, tick: int) -> None:
        self.box, self.placed = box, tick

    def steer(self, box: Floats, tick: int, trust: float = 1.0) -> None:
        """Correct their course by a box. In a crowd, boxes are cut off or merged and deserve less trust."""
        expected, elapsed = self.expected(tick), tick - self._anchored
        if elapsed:
            self._followed += elapsed
            gain = max(trust * (1 - 0.9**elapsed), elapsed / self._followed)
            self.velocity = self.velocity + gain * (boxes.centre(box) - boxes.centre(expected)) / elapsed
        self._anchor, self._anchored = expected + trust * (box - expected), tick

    def missed(self) -> None:
        self.misses += 1
        # The detector misses people on the floor whom the pose network still follows, so they get longer.
        if self.misses >= (4 if self.pose else 2) or not self.number:
            self.pose, self.hidden = None, True

    def detected(self, box: Floats, look: Floats, tick: int, passing: bool) -> None:
        """passing: they overlap someone else, whose colours are in the look."""
        if passing:
            self.steer(box, tick, trust=0.45)
        else:
            self.steer(self.box, tick)
            blend = 0.7 * self.look + 0.3 * look
            self.look = blend / max(float(np.linalg.norm(blend)), 1e-6)
        if self.pose:
            self.posed = tick
        self.misses, self.hidden = 0, False

    def at_edge(self, shape: tuple[int, ...]) -> bool:
        """Whether they are where people walk out of a picture of this array shape."""
        (x1, y1, x2, y2), (height, width) = self.box.tolist(), shape[:2]
        return bool(x1 < 0.02 * width or x2 > 0.98 * width or y1 > 0.85 * height or y2 < 0.15 * height)

    def leaving(self, shape: tuple[int, ...]) -> bool:
        """Whether they are walking, upright, out of one of its sides."""
        if not self.at_edge(shape):
            return False
        width, height = boxes.extent(self.box)
        outwards = self.velocity[0] * np.sign(boxes.centre(self.box)[0] - shape[1] / 2)
        return bool(height > 2 * width and outwards > 0.015 * height)

    def on_course(self, box: Floats, tick: int) -> bool:
        expected = self.expected(tick)
        return bool(np.abs(boxes.centre(box) - boxes.centre(expected)).max() < 0.2 * boxes.extent(expected).max())


def look_of(pixels: Pixels, box: Floats) -> Floats:
    """Colour histograms of the upper and lower body, as a unit vector."""
    inner = box[[0, 1, 0, 1]] + np.array([0.25, 0.12, 0.75, 0.85]) * np.tile(boxes.extent(box), 2)
    if not (clothes := pixels[boxes.part(inner)]).size:
        return np.zeros(2 * 8 * 5 * 5)
    patch = cv2.cvtColor(cv2.resize(clothes, (12, 32)), cv2.COLOR_RGB2YCrCb)
    patch[..., 1:] = np.clip(patch[..., 1:], 98, 157)
    ranges = [0, 256, 98, 158, 98, 158]
    halves = [cv2.calcHist([half], [0, 1, 2], None, [8, 5, 5], ranges) for half in np.split(patch, 2)]
    counts = np.concatenate([half.ravel() for half in halves])
    return np.sqrt(counts / counts.sum())


def overlap_fit(person: Person, tick: int, xyxy: Floats, looks: Floats) -> Floats:
    """How well each box fits someone seen a moment ago. Zero or less rules it out."""
    box = person.expected(tick)
    # A pose's box lacks the hidden limbs and the detector's may not, so one may also lie within the other.
    overlap = 0.75 * boxes.iou(box, xyxy) + 0.25 * boxes.nested(box, xyxy)
    growth = np.abs(np.log(boxes.extent(xyxy).max(1) / boxes.extent(box).max()))
    fit = np.where(overlap > 0.25, overlap + 2.5 * (looks @ person.look - 0.6) - growth, 0)
    # Colours change when lights do, or when someone turns round; a pose followed into the box outweighs that.
    followed = (boxes.iou(person.box, xyxy) > 0.5) | (boxes.covered(person.box, xyxy) > 0.85)
    return np.where(followed & (person.pose is not None), np.maximum(fit, 0.01), fit)


def return_fit(person: Person, tick: int, xyxy: Floats, looks: Floats) -> Floats:
    """How well each box fits someone who may have moved unseen, or fallen: near enough, as large, and dressed alike."""
    size, away = boxes.extent(person.box).max(), (tick - person.placed) / FPS
    places = boxes.centre(np.stack([person.expected(tick), person.box]))
    distance = (np.linalg.norm(boxes.centre(xyxy)[:, None] - places, axis=-1) / size + [0, 0.1]).min(1)
    reach = 0.7 + 0.3 * min(away, 2)
    growth = np.abs(np.log(boxes.extent(xyxy).max(1) / size))
    needed = 0.45 if away <= 1 else 0.65
    fit = looks @ person.look - needed + 0.25 * (0.5 - distance / reach) - 0.15 * growth
    return np.where(distance < reach, fit, 0)


def best_pairs(fits: Floats) -> list[tuple[int, int]]:
    """The rows and columns, each used once, with the highest sum of positive fits."""
    rows, columns = linear_sum_assignment(np.maximum(fits, 0), maximize=True)
    return [(row, column) for row, column in zip(rows, columns, strict=True) if fits[row, column] > 0]
