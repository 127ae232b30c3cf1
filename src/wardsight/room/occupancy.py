"""This module counts the people in a room, including those who went out of sight without leaving it.

Boxes are in shares of the picture, and times are in seconds.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.room.exits import Exits


@dataclass(frozen=True)
class OccupancySettings:
    """These numbers say what is good evidence of a person. They are judgements, and each errs towards occupied.

    glimpse: a box with no pose that lasts no longer may be a mistake of the detector's.
    duplicate: a box on top of someone else that lasts no longer may be a second box for the same person.
    found_here: the seconds with a pose, or else in view, after which a track is the person lost at that place.
    found_nearby: the same for someone lost a short walk away, no more than `recently` seconds before.
    found_at_exit: the seconds for which a track must stay put at an exit, where it might be anyone coming in.
    walking_speed: in heights of the person a second.
    trail: the seconds of movement by which leaving is judged.
    risen: the seconds upright after which someone who fell may leave again.
    departure_in_doubt: the seconds after someone has seemed to leave in which a search may show that they have not.
    nested, same_box: the overlaps from which a box is on top of another, and is the same as another.
    """

    glimpse: float = 1.0
    duplicate: float = 1.5
    found_here: tuple[float, float] = (0.25, 1.5)
    found_nearby: tuple[float, float] = (1.0, 3.0)
    found_at_exit: float = 3.0
    recently: float = 5.0
    walking_speed: float = 0.8
    trail: float = 3.0
    risen: float = 2.0
    departure_in_doubt: float = 20.0
    nested: float = 0.6
    same_box: float = 0.5
    max_hidden: int = 50


@dataclass(frozen=True)
class PersonInView:
    """This is one tracked person in one frame.

    readable: True if their pose was read.
    down: whether they are on the floor, or None if that cannot be told.
    """

    number: int
    box: Floats
    readable: bool
    down: bool | None


@dataclass(eq=False)
class _Track:
    """This is what is known of one track, which is kept while its person is hidden.

    identified: True once the track has been matched to a hidden person, or has lasted too long to be matched.
    others: the numbers of the tracks that have been shown to be other people.
    lost_with_picture: True if they were in view when the room was last seen.
    unmatchable: True if they were already hidden when a blind spell began. Whoever turns up in their place afterwards
        may have come in meanwhile, so only their own number finds them again.
    fell: when they were last known to be down after a fall.
    taken_for: the hidden person with another number whom this track, or an earlier part of it, was matched to.
    """

    number: int | None
    first_box: Floats
    first_seen: float
    last_seen: float
    trail: deque[tuple[float, Floats]] = field(default_factory=deque)
    posed_seconds: float = 0.0
    readable: bool = False
    ever_readable: bool = False
    identified: bool = False
    others: set[int | None] = field(default_factory=set)
    lost_with_picture: bool = False
    unmatchable: bool = False
    down: bool = False
    fell: float = -math.inf
    taken_for: _Track | None = None

    @property
    def box(self) -> Floats:
        return self.trail[-1][1] if self.trail else self.first_box

    @property
    def boxes(self) -> Floats:
        return np.array([box for _, box in self.trail])

    @property
    def age(self) -> float:
        return self.last_seen - self.first_seen


class Occupancy:
    """This follows everyone from when they are first seen until they are seen to leave.

    last_in_view, long_hidden: the boxes of those who are in the room from the start, as an earlier run gave them.
    """

    def __init__(
        self,
        exits: Exits,
        last_in_view: Iterable[Floats] = (),
        long_hidden: Iterable[Floats] = (),
        settings: OccupancySettings | None = None,
    ) -> None:
        self.exits, self._settings = exits, settings or OccupancySettings()
        self._in_view: dict[int, _Track] = {}
        self._hidden: list[_Track] = []
        self._departed: deque[_Track] = deque(maxlen=self._settings.max_hidden)
        for box in last_in_view:
            self._hide(_Track(None, box, -math.inf, -math.inf, lost_with_picture=True))
        for box in long_hidden:  # a restart is a blind spell
            self._hide(_Track(None, box, -math.inf, -math.inf, unmatchable=True))

    @property
    def in_view(self) -> list[Floats]:
        """The boxes of those who are being tracked."""
        return [track.box for track in self._in_view.values()]

    @property
    def hidden(self) -> list[Floats]:
        """The last boxes of those who are out of sight, and were not seen to leave."""
        return [track.box for track in self._hidden]

    @property
    def last_in_view(self) -> list[Floats]:
        """The boxes of those who were in view when the room was last seen."""
        return [*self.in_view, *(track.box for track in self._hidden if track.lost_with_picture)]

    @property
    def long_hidden(self) -> list[Floats]:
        """The last boxes of those who were already out of sight when the room was last seen."""
        return [track.box for track in self._hidden if not track.lost_with_picture]

    def see(self, people: Sequence[PersonInView], now: float) -> None:
        """Take the people in the next usable frame."""
        for track in self._hidden:
            track.lost_with_picture = False
        present = {person.number for person in people}
        vanished = [self._in_view.pop(number) for number in list(self._in_view) if number not in present]
        for person in people:
            self._extend(
                self._in_view.setdefault(person.number, _Track(person.number, person.box, now, now)), person, now
            )
        self._tell_apart()
        for track in vanished:
            self._vanish(track, watching=True)
        for track in self._in_view.values():
            if not track.identified:
                self._identify(track)

    def lose_sight(self) -> None:
        """Note that the room cannot be seen. Whoever was in view stays in it, wherever they were heading."""
        while self._in_view:
            _, track = self._in_view.popitem()
            track.lost_with_picture = True
            if not track.identified and track.ever_readable and (match := self._hidden_match(track)):
                match[0].lost_with_picture = True  # they were about to be found again
            self._vanish(track, watching=False)
        for track in self._hidden:  # whoever turns up nearby afterwards may have come in meanwhile
            track.last_seen = -math.inf

    def note_blind_spell(self) -> None:
        """Note, before the next usable frame, that the room has been out of sight for long enough to enter it."""
        for track in self._hidden:
            track.unmatchable |= not track.lost_with_picture

    def note_fall(self, number: int, now: float) -> None:
        """Note a fall, which is recognised seconds afterwards. Someone who fell out of the picture has not left it."""
        if number in self._in_view:
            self._in_view[number].fell = now
        elif track := next((track for track in self._departed if track.number == number), None):
            self._departed.remove(track)
            self._hide(track)

    def note_suspect(self, box: Floats, now: float) -> list[Floats]:
        """Note what may be a person. Whoever has just seemed to leave at that place is still there.

        Returns the last boxes of those among them who went down as they vanished.
        """
        still_there = [
            track
            for track in self._departed
            if now - track.last_seen <= self._settings.departure_in_doubt and boxes.shared_area(box, track.box) > 0
        ]
        for track in still_there:
            self._departed.remove(track)
            self._hide(track)
        return [track.box for track in still_there if track.down or self.exits.sank(track.boxes)]

    def note_found(self, box: Floats) -> None:
        """Note someone whom a search has found and the tracker has not, unless they are counted already."""
        if not any(boxes.shared_area(box, other) for other in (*self.in_view, *self.hidden)):
            self._hide(_Track(None, box, -math.inf, -math.inf))

    def forget(self, number: int) -> None:
        """Note that a track never was a person. Whoever it was taken for is hidden again."""
        tracks = [track for track in (*self._in_view.values(), *self._hidden) if track.number == number]
        self._in_view.pop(number, None)
        self._hidden = [track for track in self._hidden if track.number != number]
        for track in tracks:
            if track.taken_for:
                self._hide(track.taken_for)

    def forget_hidden(self) -> None:
        """Note that someone has looked in the room, and found nobody hidden."""
        self._hidden.clear()

    def _extend(self, track: _Track, person: PersonInView, now: float) -> None:
        if person.readable and track.readable:
            track.posed_seconds += now - track.last_seen
        track.readable, track.last_seen = person.readable, now
        track.ever_readable |= person.readable
        track.trail.append((now, person.box))
        while now - track.trail[0][0] > self._settings.trail:
            track.trail.popleft()
        if person.down is not None:
            track.down = person.down
        if person.down is not False and now - track.fell < self._settings.risen:
            track.fell = now

    def _tell_apart(self) -> None:
        """Mark the pairs of tracks that are surely two people: apart, each with a pose, or together for long."""
        if all(track.identified for track in self._in_view.values()):
            return
        for one, other in itertools.permutations(self._in_view.values(), 2):
            if not one.identified and (
                (one.readable and other.readable)
                or min(one.age, other.age) > self._settings.duplicate
                or boxes.nested(one.box, other.box) < self._settings.nested
            ):
                one.others.add(other.number)

    def _vanish(self, track: _Track, watching: bool) -> None:
        if not track.ever_readable and track.age <= self._settings.glimpse and watching:
            return
        if not track.identified and (self._duplicates_someone(track) or self._hidden_match(track)):
            return  # they are counted already
        fallen = track.last_seen - track.fell < self._settings.risen
        if watching and not fallen and self.exits.left_by(track.boxes, track.down):
            self._departed.append(track)
        else:
            self._hide(track)

    def _duplicates_someone(self, track: _Track) -> bool:
        """Return whether a short track may have been a second box for someone who is still in view."""
        hosts = (other for other in self._in_view.values() if other.first_seen <= track.first_seen)
        return any(
            host.number not in track.others and boxes.nested(track.box, host.box) >= self._settings.nested
            for host in hosts
        )

    def _hide(self, track: _Track) -> None:
        self._hidden = [*self._hidden, track][-self._settings.max_hidden :]

    def _identify(self, track: _Track) -> None:
        """Take a track for the hidden person whom it matches, once it has been seen well enough."""
        if match := self._hidden_match(track):
            hidden, (posed, in_view) = match
            if track.posed_seconds >= posed or track.age >= in_view:
                self._hidden.remove(hidden)
                track.identified, track.fell = True, max(track.fell, hidden.fell)
                track.taken_for = hidden.taken_for if hidden.number == track.number else replace(hidden, taken_for=None)
                track.trail.extendleft(reversed(hidden.trail))
        elif track.age > self._settings.duplicate:
            track.identified = True

    def _hidden_match(self, track: _Track) -> tuple[_Track, tuple[float, float]] | None:
        """Return the hidden person whom a new track may be, and the seconds with a pose or in view to prove it."""
        settings, first = self._settings, track.first_box
        candidates = [hidden for hidden in self._hidden if hidden.number not in track.others]
        candidates.sort(key=lambda hidden: (hidden.number != track.number, float(np.abs(hidden.box - first).sum())))
        for hidden in candidates:
            if hidden.number == track.number:
                return hidden, settings.found_here
            if hidden.unmatchable:
                continue
            if self.exits.at(first):
                if min(boxes.iou(hidden.box, first), boxes.iou(hidden.box, track.box)) > settings.same_box:
                    return hidden, (math.inf, settings.found_at_exit)
            elif boxes.shared_area(hidden.box, first) > 0:
                return hidden, settings.found_here
            elif self._could_walk(hidden, track):
                return hidden, settings.found_nearby
        return None

    def _could_walk(self, hidden: _Track, track: _Track) -> bool:
        seconds = track.first_seen - hidden.last_seen
        distance = np.linalg.norm(boxes.centre(track.first_box) - boxes.centre(hidden.box))
        reach = boxes.extent(hidden.box).max() * (0.5 + self._settings.walking_speed * seconds)
        return bool(0 <= seconds <= self._settings.recently and distance <= reach)
