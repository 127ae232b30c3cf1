"""This module notices that someone who lay in a bed is getting up. Boxes are in shares of the picture.

It follows places and not person numbers, since a sleeper under a blanket is lost for hours and turns up under a new
number. Whoever first appears at such a place is taken for the sleeper. Whoever walks up to it, or is seen beside the
sleeper, is a bystander. The position of someone whom the tracker has lost counts at their last box.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.positions import Position
from wardsight.pipeline.observations import Observation, Searched, Seen
from wardsight.room.exits import Polygon, contains

UP: tuple[Position, ...] = ("sitting", "upright", "floor")
"""Someone in one of these positions no longer lies in bed."""


@dataclass(frozen=True)
class BedExitSettings:
    """These numbers were not measured, but reasoned for positions that lag by up to 2 s. Times are in seconds.

    min_lying: someone must be seen lying for this long for their place to be followed. It outlasts the lag.
    settling: until so long after they lay down, sitting up is part of getting into bed.
    min_up: they must be seen up for this long, since turning over is misread for a moment.
    up_forgotten: such moments do not add up across a pause of this length.
    beside_lying, beside_unknown: someone is a bystander once they have been seen for this long together with the
        sleeper, who is lying or whose position is unknown. An old box can outlast the sleeper's sitting up by less.
    max_step: one frame counts for no longer than this.
    same_place: the share of the smaller of two boxes that must lie in the larger for them to be one place.
    margin: what is near a box, as a share of its longer side.
    min_near: the share of someone's box that must lie within that margin.
    same_body: the overlap, as intersection over union, from which a new number goes on with an earlier body.
    same_number: what keeping its number adds to that overlap.
    stale_weight: what the overlap is multiplied by once the body has been lost for `briefly_lost`.
    briefly_lost: for this long, a body may also turn up anywhere near its last box.
    body_forgotten, place_forgotten: how long a body is kept once nothing is known of it, and a place where nobody has
        been seen lying.
    """

    min_lying: float = 3.0
    settling: float = 8.0
    min_up: float = 2.0
    up_forgotten: float = 10.0
    beside_lying: float = 3.0
    beside_unknown: float = 5.0
    max_step: float = 0.5
    same_place: float = 0.5
    margin: float = 0.25
    min_near: float = 0.3
    same_body: float = 0.4
    same_number: float = 0.5
    stale_weight: float = 0.5
    briefly_lost: float = 3.0
    body_forgotten: float = 120.0
    place_forgotten: float = 16 * 3600.0


SETTINGS = BedExitSettings()


@dataclass(frozen=True)
class BedExit:
    """Someone who lay at `box` is now in this `position`, which is one of `UP`."""

    box: Floats
    position: Position


@dataclass(eq=False)
class _Place:
    """Someone has lain at `box` from `since`, and was last seen lying at `confirmed`.

    up_seconds: how long they have lately been seen up. up_since, up_until: the first and the last time.
    """

    box: Floats
    since: float
    confirmed: float
    up_seconds: float = 0.0
    up_since: float = 0.0
    up_until: float = 0.0


@dataclass(eq=False)
class _Body:
    """A body is one person, followed by their box across changes of number.

    last_seen, last_known: when the tracker last had them, and when they last had a position, tracked or not.
    place: the one whose sleeper they are taken for, or None for a bystander.
    lying_seconds: how long they have been seen lying since they were last up.
    beside_seconds: how long they have been seen while someone else rested at their place.
    rolled_out: True while they are on the floor, away from where they lay.
    """

    number: int
    box: Floats
    last_seen: float
    last_known: float
    place: _Place | None
    position: Position = "unknown"
    lying_seconds: float = 0.0
    beside_seconds: float = 0.0
    rolled_out: bool = False


class BedExitMonitor:
    """This state machine gives one `BedExit` each time that someone gets up, from any bed in one camera's picture.

    clock: gives the time in seconds.
    beds: the outlines of the beds that are marked. They tell neighbours apart, and none is needed.
    doors: the outlines of the doors. Someone who first appears in one has come in.
    """

    def __init__(self, clock: Callable[[], float], beds: Sequence[Polygon] = (), doors: Sequence[Polygon] = ()) -> None:
        self._clock, self._beds, self._doors = clock, beds, doors
        self._places: list[_Place] = []
        self._bodies: list[_Body] = []
        self._last_frame = clock()

    def redraw(self, doors: Sequence[Polygon], beds: Sequence[Polygon]) -> None:
        """Go on with other doors and beds, and all that is known of who lies where."""
        self._doors, self._beds = doors, beds

    def update(self, observation: Observation) -> list[BedExit]:
        """Take the next observation, and return the exits that it confirms. Time not watched changes nothing."""
        if isinstance(observation, Searched):
            for box in observation.result.in_bed:
                self._note_sleeper(box, self._clock())
        if not isinstance(observation, Seen) or observation.people.fault:
            return []
        now = self._clock()
        step, self._last_frame = min(now - self._last_frame, SETTINGS.max_step), now
        self._bodies = [body for body in self._bodies if now - body.last_known < SETTINGS.body_forgotten]
        for place in [place for place in self._places if now - place.confirmed > SETTINGS.place_forgotten]:
            self._forget(place)
        tracked = self._follow(observation.people.ids.tolist(), observation.people.shares, now)
        present = tracked + self._lost_with_position(observation.positions, tracked)
        for body in present:
            body.last_known = now
            self._note_position(body, observation.positions.get(body.number, "unknown"), step)
            if body.position == "lying" and body.lying_seconds >= SETTINGS.min_lying:
                self._note_lying(body, step, now)
        return [found for place in list(self._places) if (found := self._judge(place, present, step, now))]

    def _note_sleeper(self, box: Floats, now: float) -> None:
        """Follow the place of someone whom a search has found in bed, and the tracker never has."""
        if place := next((each for each in self._places if self._is_at(each, box, _overlap(each.box, box))), None):
            place.confirmed = now
        else:
            self._places.append(_Place(box, now, now))

    def _follow(self, numbers: Sequence[int], shares: Floats, now: float) -> list[_Body]:
        """Return a body for each person in a frame: the earlier one that fits best, or a new one."""
        fits = [
            (_fit(body, number, box, now), row, body)
            for row, (number, box) in enumerate(zip(numbers, shares, strict=True))
            for body in self._bodies
        ]
        matched: dict[int, _Body] = {}
        for fit, row, body in sorted(fits, key=lambda each: -each[0]):
            if fit > 0 and row not in matched and body not in matched.values():
                matched[row] = body
                body.number, body.box, body.last_seen = numbers[row], shares[row], now
        for row, box in enumerate(shares):
            if row not in matched:
                matched[row] = _Body(numbers[row], box, now, now, self._place_of_newcomer(box))
                self._bodies.append(matched[row])
        return list(matched.values())

    def _lost_with_position(self, positions: Mapping[int, Position], tracked: Sequence[_Body]) -> list[_Body]:
        """Return the bodies that the tracker has lost, but whose position is known and can only be their own.

        With someone else at their last box, it may be that person's. It may also be out of date, if that person is
        the sleeper under a new number, and must then not make a bystander of them.
        """
        latest = {body.number: body for body in sorted(self._bodies, key=lambda body: body.last_seen)}
        return [
            body
            for body in latest.values()
            if body not in tracked
            and positions.get(body.number, "unknown") != "unknown"
            and not any(_is_near(other.box, body.box) for other in tracked)
            and (body.place or not any(_is_near(body.box, place.box) for place in self._places))
        ]

    def _place_of_newcomer(self, box: Floats) -> _Place | None:
        """Return the nearest place from which someone who has just appeared may have risen, if any."""
        bed = self._bed_at(box)
        if bed is None and any(contains(door, box) for door in self._doors):
            return None
        near = [place for place in self._places if self._is_at(place, box, otherwise=_is_near(box, place.box))]
        return min(near, key=lambda place: np.hypot(*(boxes.centre(place.box) - boxes.centre(box))), default=None)

    def _note_position(self, body: _Body, position: Position, step: float) -> None:
        if position == "floor":
            body.rolled_out |= body.place is not None and not _overlap(body.place.box, body.box)
            # A low bed can pass for the floor, which is what marking it corrects.
            if not body.rolled_out and self._bed_at(body.box) is not None:
                position = "lying"
        elif position != "unknown":
            body.rolled_out = False
        body.position = position
        if position == "lying":
            body.lying_seconds += step
        elif position in UP:
            body.lying_seconds = 0.0

    def _note_lying(self, body: _Body, step: float, now: float) -> None:
        """Make this body the sleeper of the place where it lies."""
        here = [place for place in self._places if self._is_at(place, body.box, _overlap(place.box, body.box))]
        if not here and body.place:
            # Someone who is getting up is still called lying for a moment, so this is no new place.
            if now - body.place.confirmed < SETTINGS.min_lying:
                return
            body.place.box, here = body.box, [body.place]
        if not here:
            here = [_Place(body.box, now - body.lying_seconds, now)]
            self._places += here
        place, *duplicates = here
        for duplicate in duplicates:
            self._forget(duplicate)
        # The box follows slowly, for the same reason.
        place.box = place.box + (body.box - place.box) * step / SETTINGS.settling
        place.confirmed, body.place, body.beside_seconds = now, place, 0.0

    def _judge(self, place: _Place, present: Sequence[_Body], step: float, now: float) -> BedExit | None:
        """Weigh one frame's evidence about a place, and forget the place once its sleeper is up."""
        resting = [body for body in present if self._rests_at(place, body)]
        others = [body for body in present if body.place is place and body not in resting]
        if now - place.up_until > SETTINGS.up_forgotten:
            place.up_seconds = 0.0
        if resting:
            lying = any(body.position == "lying" for body in resting)
            place.up_seconds = max(place.up_seconds - step * lying, 0.0)
            for body in others:
                body.beside_seconds += step
                if body.beside_seconds >= (SETTINGS.beside_lying if lying else SETTINGS.beside_unknown):
                    body.place = None
            return None
        if not (risen := next((body for body in others if body.position in UP), None)):
            return None
        if not place.up_seconds:
            place.up_since = now
        place.up_seconds, place.up_until = place.up_seconds + step, now
        if place.up_seconds < SETTINGS.min_up:
            return None
        # An earlier number of theirs may still be called lying, which would put a sleeper in the empty bed.
        self._bodies = [body for body in self._bodies if body.place is not place or body in others]
        self._forget(place)
        return BedExit(place.box, risen.position) if place.up_since - place.since >= SETTINGS.settling else None

    def _rests_at(self, place: _Place, body: _Body) -> bool:
        """Return whether a body lies at a place, or lay there when its position was last known."""
        lay = body.place is place and body.position == "unknown" and body.lying_seconds >= SETTINGS.min_lying
        return (lay or body.position == "lying") and self._is_at(place, body.box, _overlap(place.box, body.box))

    def _is_at(self, place: _Place, box: Floats, otherwise: bool) -> bool:
        """Return whether a place and a box are in one marked bed, or `otherwise` if either is in none."""
        own, other = self._bed_at(place.box), self._bed_at(box)
        return otherwise if own is None or other is None else own == other

    def _bed_at(self, box: Floats) -> int | None:
        return next((index for index, bed in enumerate(self._beds) if contains(bed, box)), None)

    def _forget(self, place: _Place) -> None:
        self._places.remove(place)
        for body in self._bodies:
            if body.place is place:
                body.place = None


def _fit(body: _Body, number: int, box: Floats, now: float) -> float:
    """Return how well a numbered box goes on from an earlier body, or 0 if it cannot be that body."""
    overlap, recent = float(boxes.iou(body.box, box)), now - body.last_seen < SETTINGS.briefly_lost
    weighted = overlap if recent else overlap * SETTINGS.stale_weight
    if number == body.number and (recent or overlap > 0):
        return weighted + SETTINGS.same_number
    if overlap >= SETTINGS.same_body:
        return weighted
    return max(weighted, np.finfo(float).tiny) if recent and _is_near(box, body.box) else 0.0


def _overlap(one: Floats, other: Floats) -> bool:
    return bool(boxes.nested(one, other) > SETTINGS.same_place)


def _is_near(box: Floats, other: Floats) -> bool:
    return bool(boxes.nested(box, boxes.grown(other, SETTINGS.margin)) > SETTINGS.min_near)
