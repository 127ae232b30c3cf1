"""Noticing that someone has been on the floor for a while, whether or not they were seen to fall."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats
from wardsight.core.window import Sighting
from wardsight.perception.posture import posture_of

RISEN = 2.0
"""Seconds for which someone must be seen upright, since a pose on the floor is often misread for a moment."""
UNSEEN = 40.0
"""Seconds after which a place is forgotten if nobody has been found there, nor was lost there."""


def is_down(seen: Sighting) -> bool | None:
    """None if it cannot be told."""
    width, height = boxes.extent(seen.box)
    if not seen.metre:
        return True if width > 1.4 * height else False if height > 1.8 * width else None
    hips, ankles = (seen.pose[part].mean(0) for part in (joints.HIPS, joints.ANKLES))
    lying = posture_of(seen.pose, seen.metre) == "lying"
    if min(hips[3], ankles[3]) >= joints.SEEN:  # bending over keeps the hips high; sitting on the floor does not
        down = ankles[1] - hips[1] < 0.2 * seen.metre or height < 0.6 * width
    else:
        down = lying and width > height
    return True if down else None if lying else False


@dataclass
class _Place:
    box: Floats
    since: float
    confirmed: float
    upright: float | None = None


class Floor:
    """It follows places and not person numbers, which change often for someone who lies. Times are in seconds."""

    def __init__(self, down: Sequence[Floats] = (), now: float = 0.0) -> None:
        """down: where people had long been down when the site last ran."""
        self._places = [_Place(box, -math.inf, now) for box in down]

    def see(self, down: list[Floats], upright: list[Floats], lost: list[Floats], now: float) -> None:
        """Each is a list of boxes. Those who lie in a bed are left out by the caller."""
        for box in down:
            if place := next((place for place in self._places if _at(place, [box])), None):
                place.box, place.confirmed, place.upright = box, now, None
            else:
                self._places.append(_Place(box, now, now))
        for place in self._places:
            if place.confirmed < now and _at(place, upright):
                place.upright = place.upright or now
            elif place.confirmed < now and (upright or lost):
                place.upright, place.confirmed = None, now if _at(place, lost) else place.confirmed
        self._places = [p for p in self._places if now - p.confirmed < UNSEEN and now - (p.upright or now) < RISEN]

    def down_for(self, seconds: float) -> list[Floats]:
        return [place.box for place in self._places if place.confirmed - place.since >= seconds]


def _at(place: _Place, others: list[Floats]) -> bool:
    return bool((boxes.nested(place.box, np.reshape(others, (-1, 4))) > 0.3).any())
