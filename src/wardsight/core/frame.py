"""This module defines the frame that every later stage reads, and the tick in which time is counted."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Protocol

import cv2
import numpy as np

from wardsight.core.arrays import Pixels

FPS = 10
"""A second has this many ticks. Every stage counts time in ticks."""

MAX_SIDE = 1280
"""Larger pictures are shrunk to this longer side for analysis."""

MAX_PIXELS = 8192 * 8192
"""Larger pictures are refused."""

Fault = Literal["dark", "blank", "frozen", "slow", "turned"]
"""A fault is why pictures cannot be judged."""

FAULTS: dict[Fault, str] = {
    "dark": "the picture is too dark",
    "blank": "the picture is blank",
    "frozen": "the picture is frozen",
    "slow": "fewer than 2 pictures a second come",
    "turned": "the picture seems to be turned",
}
"""Messages describe each fault in these words."""


class Deferred(Protocol):
    """A Deferred picture is decoded, but is converted to RGB only on request, which costs as much again."""

    shape: tuple[int, ...]

    def pixels(self) -> Pixels:
        """Return the (height, width, 3) RGB picture."""

    def grey(self) -> Pixels:
        """Return a grey copy, of `grey_size`."""


@dataclass(frozen=True)
class Frame:
    """A Frame is one upright picture with square pixels, and its place in the source.

    image: the picture, which stages read through `pixels` and `grey`.
    tick: tenths of a second since the first frame. Ticks rise strictly, and skip where the source has no picture.
    number: the frame's place among all of the source's frames, from 1, as MOTChallenge files count.
    size: width and height as displayed, which is what boxes in the output refer to. Like a player's window, it
        stays the same when the resolution changes midway, so that nobody seems to jump.
    utc: when a live source delivered the picture.
    dropped: pictures discarded just before this one because analysis was slower than a live source.
    keyframe: True if this picture, or one skipped since the last frame, was encoded whole and not as a difference.
    fault: why the picture cannot be judged, or None if it is usable.
    proof_age: movement or sensor noise proves that the source was live within so many ticks before this frame. It is
        None before the first such proof, and once the next is overdue.
    frozen_for: the ticks since a frozen picture's last sign of life. Earlier frames in that time had no fault set.
    """

    image: Pixels | Deferred
    tick: int
    number: int
    size: tuple[int, int]
    utc: datetime | None = None
    dropped: int = 0
    keyframe: bool = False
    fault: Fault | None = None
    proof_age: int | None = 0
    frozen_for: int = 0

    @property
    def pixels(self) -> Pixels:
        """The picture is a C-contiguous (height, width, 3) RGB array."""
        return self.image if isinstance(self.image, np.ndarray) else self.image.pixels()

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `pixels` is known without converting the picture."""
        return self.image.shape

    @property
    def grey(self) -> Pixels:
        """The grey copy, of `grey_size`, is a cheap picture in which to look for movement."""
        if not isinstance(self.image, np.ndarray):
            return self.image.grey()
        small = cv2.resize(self.image, grey_size(self.shape[1], self.shape[0]), interpolation=cv2.INTER_NEAREST)
        return np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))


def clock(seconds: float) -> str:
    """Format a time as a video player shows it: 0:07.5 or 1:02:07.5."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"


def analysis_size(width: int, height: int) -> tuple[int, int]:
    """Return the width and height at which a picture is analysed, with no side above `MAX_SIDE`."""
    zoom = min(1, MAX_SIDE / max(width, height))
    return max(1, round(width * zoom)), max(1, round(height * zoom))


def grey_size(width: int, height: int) -> tuple[int, int]:
    """Return the width and height of a picture's grey copy, which are halved above 640 x 480 pixels."""
    step = 2 if width * height > 640 * 480 else 1
    return max(1, width // step), max(1, height // step)


def relit(frame: Frame, gamma: float) -> Frame:
    """Return the frame with a gamma curve applied. A gamma below 1 lightens it, and one above 1 darkens it."""
    if gamma == 1:
        return frame
    return replace(frame, image=(255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8)[frame.pixels])
