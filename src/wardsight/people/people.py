"""Who is where in one frame."""

from dataclasses import dataclass
from datetime import datetime

from wardsight.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class People:
    """The n people in one frame. Positions are pixels of the upright picture as displayed.

    tick, number, size, utc, dropped: as in `Frame`.
    ids: (n,) person numbers, from 1, stable within one source.
    xyxy: (n, 4) boxes.
    poses: (n, 33, 4) x, y, depth away from the camera, and confidence. A joint outside the picture has zero
        confidence, and so has every joint of someone whose pose could not be read.
    metre: (n,) pixels to a metre at each person's distance; 0 without a pose.
    """

    tick: int
    number: int
    size: tuple[int, int]
    ids: Ints
    xyxy: Floats
    poses: Floats
    metre: Floats
    utc: datetime | None = None
    dropped: int = 0

    @property
    def readable(self) -> Bools:
        """(n,) False for someone present but too small or hidden to judge."""
        return self.metre > 0
