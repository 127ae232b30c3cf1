"""This module notices that someone has been on the floor for a while, whether or not they were seen to fall."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats


@dataclass(frozen=True)
class FloorSettings:
    """These numbers say when a stay on the floor has ended. They are judgements, and err towards its going on.

    risen: seconds for which someone must be seen up, since a position can be misread for a moment.
    forgotten: seconds after which a place is forgotten if nobody has been found there, nor is hidden there.
    same_place: the share of the smaller of two boxes that must lie in the larger.
    """

    risen: float = 2.0
    forgotten: float = 40.0
    same_place: float = 0.3


SETTINGS = FloorSettings()


@dataclass
class _Place:
    """Someone has been down at `box` from `since` until `confirmed`, and someone upright there from `upright`."""

    box: Floats
    since: float
    confirmed: float
    upright: float | None = None


class FloorTimer:
    """This times how long someone has been down at each place. Times are in seconds.

    It follows places and not person numbers, which change often for someone who lies.
    down: the boxes of those who had long been down when the site last ran.
    """

    def __init__(self, down: Iterable[Floats], now: float) -> None:
        self._places = [_Place(box, -math.inf, now) for box in down]

    def update(self, down: Sequence[Floats], upright: Sequence[Floats], unknown: Sequence[Floats], now: float) -> None:
        """Take the boxes of those who are down, those who are upright, and those who are hidden or cannot be judged."""
        for box in down:
            if place := next((place for place in self._places if _at(place, [box])), None):
                place.box, place.confirmed, place.upright = box, now, None
            else:
                self._places.append(_Place(box, now, now))
        for place in self._places:
            if place.confirmed == now:
                continue
            if _at(place, upright):
                place.upright = now if place.upright is None else place.upright
            elif upright or unknown:
                place.upright = None
                if _at(place, unknown):  # they stay down until they are seen to be up
                    place.confirmed = now
        self._places = [place for place in self._places if not _ended(place, now)]

    def keep_only(self, seen: Sequence[Floats]) -> None:
        """Forget every place at which none of these boxes lies."""
        self._places = [place for place in self._places if _at(place, seen)]

    def down_for(self, seconds: float) -> list[Floats]:
        """Return the boxes of those who have been down for at least this long."""
        return [place.box for place in self._places if place.confirmed - place.since >= seconds]


def _at(place: _Place, others: Sequence[Floats]) -> bool:
    return bool((boxes.nested(place.box, np.reshape(others, (-1, 4))) > SETTINGS.same_place).any())


def _ended(place: _Place, now: float) -> bool:
    risen = place.upright is not None and now - place.upright >= SETTINGS.risen
    return risen or now - place.confirmed >= SETTINGS.forgotten
