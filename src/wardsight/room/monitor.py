"""The room monitor says whether a room is occupied, unknown or clear, for `advise` and `serve` alike.

Seeing nobody is not enough for `clear`. Everyone who was seen must have been seen to leave, the pictures must be
usable, unbroken and proven live, and a search of a recent one must have shown the room to be empty.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FAULTS, FPS
from wardsight.core.labels import FALL
from wardsight.core.positions import Position
from wardsight.core.records import Disconnected, Event, Summary
from wardsight.core.window import sightings
from wardsight.perception.person_search import SearchResult
from wardsight.perception.posture import position_by_pose
from wardsight.pipeline.observations import NeverAPerson, Observation, Searched, Seen
from wardsight.room.exits import Exits, Polygon, contains
from wardsight.room.floor import FloorTimer
from wardsight.room.occupancy import Occupancy, PersonInView

RoomState = Literal["occupied", "unknown", "clear"]

_IS_DOWN: dict[Position, bool] = {"floor": True, "upright": False, "sitting": False, "lying": False}


@dataclass(frozen=True)
class MonitorSettings:
    """These times, in seconds, say how much evidence a clear room needs. They are judgements, not measurements.

    empty_for: unbroken usable video with nobody in it.
    empty_for_if_blind: the same after a blind spell.
    empty_for_if_changed: the same if the room looks different after one.
    max_break: the longest time without sight of the room that counts as unbroken. A longer one is a blind spell, in
        which someone could come in. Breaks that are no further apart than this add up.
    live_after_leaving: how long after the last person a sign of life must come, so that it is not their own movement.
    max_delay: how late the analysis of a frame may be.
    search_lasts: how long a search counts for.
    """

    empty_for: float = 30.0
    empty_for_if_blind: float = 30.0
    empty_for_if_changed: float = 600.0
    max_break: float = 1.5
    live_after_leaving: float = 1.0
    max_delay: float = 3.0
    search_lasts: float = 60.0


LIVE = MonitorSettings()
RECORDED = MonitorSettings(empty_for=0.0)
"""An unbroken recording has no more evidence to wait for, so the search of its last pictures decides."""


@dataclass(frozen=True)
class RoomChecked:
    """A person has looked in the room, and found nobody hidden there."""


@dataclass(frozen=True)
class RoomStatus:
    """This is the state of a room at one moment.

    people: how many are in view.
    lost: how many are out of sight, and were not seen to leave.
    doubt: why the pictures do not show the room to be empty, apart from those people.
    needs_check: True if a person's word that nobody is hidden would end a long wait.
    fault: why the room cannot be seen, if it cannot. It is then the doubt too.
    """

    people: int = 0
    lost: int = 0
    doubt: str | None = None
    needs_check: bool = False
    fault: str | None = None

    @property
    def state(self) -> RoomState:
        """The room is clear only if nobody is counted and nothing is in doubt."""
        if self.people or self.lost:
            return "occupied"
        return "unknown" if self.doubt else "clear"


@dataclass(frozen=True)
class RoomMemory:
    """This is what outlives a restart, as boxes in shares of the picture.

    people: those who were in view when the room was last seen. They count as lost until they are seen again.
    down: those who have long been on the floor.
    lost: those who were already out of sight. Whoever turns up in their place may have come in during the restart.
    """

    people: Sequence[Floats] = ()
    down: Sequence[Floats] = ()
    lost: Sequence[Floats] = ()


class RoomMonitor:
    """This is a state machine whose one input is `update`. It reads no picture, file or clock of its own.

    clock: gives the time in seconds, and never goes back.
    doors, beds: polygons in shares of the picture. Nobody in a bed is on the floor.
    memory: from an earlier run.
    """

    def __init__(
        self,
        clock: Callable[[], float],
        settings: MonitorSettings = LIVE,
        doors: Sequence[Polygon] = (),
        beds: Sequence[Polygon] = (),
        memory: RoomMemory | None = None,
    ) -> None:
        self._clock, self._settings, self._beds = clock, settings, beds
        memory = memory or RoomMemory()
        self._occupancy = Occupancy(Exits(doors), memory.people, memory.lost)
        self._floor = FloorTimer(memory.down, clock())
        self._lay_at: dict[int, Floats] = {}  # where each person was last on the floor
        self._scale = np.ones(4)  # from shares of the picture to its pixels
        self._tick = -1
        self._frame_time = self._sight_time = -math.inf  # of the last frame, and of the last that showed the room
        self._break_seconds = 0.0  # the total of the latest run of short breaks
        self._break_end = -math.inf
        self._picture_doubt: str | None = "no picture has come"
        self._proof_tick: int | None = None  # the picture is proven to have been live at this tick or later
        self._proof_needed_from = -math.inf
        self._empty_since, self._empty_since_tick = -math.inf, -1
        self._search: SearchResult | None = None
        self._search_tick = -1
        self._was_blind = False  # True from a blind spell until a search has compared the room with what it was
        self._unproven_since_blind = False  # True from a blind spell until the room has looked empty for long enough
        self._changed_unseen = False

    def redraw(self, doors: Sequence[Polygon], beds: Sequence[Polygon]) -> None:
        """Go on with other doors and beds, and all that is known of the room's people."""
        self._occupancy.exits, self._beds = Exits(doors), beds

    def update(self, observation: Observation | RoomChecked) -> None:
        """Take the next observation of the room's camera, or a person's word that they have checked the room."""
        now = self._clock()
        match observation:
            case Seen():
                self._on_frame(observation, now)
            case Searched():
                self._on_search(observation, now)
            case Event(label=label, person=person) if label == FALL:
                self._on_fall(person, np.array(observation.box) / self._scale, now)
            case NeverAPerson():
                self._occupancy.forget(observation.number)
            case Disconnected():
                self._lose_sight("the camera is offline", now)
            case Summary() if observation.error or observation.notes:
                self._picture_doubt = observation.error or "; ".join(observation.notes)
            case RoomChecked():
                self._on_checked()

    def status(self) -> RoomStatus:
        """Return the state of the room now."""
        people, lost = len(self._occupancy.in_view), len(self._occupancy.hidden)
        if not people and (search := self._current_search()):
            people = len(search.people)
            lost = max(lost - people, 0)
        needs_check = bool(lost) or self._changed_unseen
        return RoomStatus(people, lost, self._doubt(self._clock()), needs_check, self._picture_doubt)

    def on_floor(self, seconds: float) -> list[Floats]:
        """Return the boxes, in shares of the picture, of those who have been on the floor for at least this long."""
        return self._floor.down_for(seconds)

    def memory(self, floor_seconds: float) -> RoomMemory:
        """Return what to keep for a restart. floor_seconds: how long someone must have been down to be kept as such."""
        return RoomMemory(self._occupancy.last_in_view, self.on_floor(floor_seconds), self._occupancy.long_hidden)

    def _on_frame(self, seen: Seen, now: float) -> None:
        people, settings = seen.people, self._settings
        if self._tick < 0:  # the time before the first frame is no break
            self._tick, self._frame_time, self._sight_time = people.tick - 1, now, now
            self._start_waiting(now)
        # A suspended machine may show in the clock alone, and dropped frames in the ticks alone.
        pause = max(now - self._frame_time, (people.tick - self._tick) / FPS)
        after_fault = self._sight_time < self._frame_time
        restarted, self._tick, self._frame_time = people.tick <= self._tick, people.tick, now
        self._scale = np.tile(people.size, 2)
        if restarted:
            self._search = None
        if restarted or pause > settings.max_break:
            self._lose_sight(None, now)
        if people.fault and people.fault != "slow":  # rare pictures still show who is there
            self._lose_sight(FAULTS[people.fault], now)
            self._sight_time = min(self._sight_time, now - people.frozen_for / FPS)
            return
        unseen = self._add_break(now) if after_fault else 0.0
        if blind_spell := max(unseen, pause) > settings.max_break:
            self._occupancy.note_blind_spell()
        if blind_spell or people.fault:
            self._was_blind = self._unproven_since_blind = True
        self._sight_time, self._picture_doubt = now, self._doubt_about(seen)
        proof_age = seen.frame.proof_age if seen.frame else None
        self._proof_tick = None if proof_age is None else people.tick - proof_age
        in_view = [
            PersonInView(
                number, sighting.box / self._scale, bool(sighting.metre), _IS_DOWN.get(position_by_pose(sighting))
            )
            for number, sighting in sightings(people).items()
        ]
        self._occupancy.see(in_view, now)
        if in_view:
            self._proof_needed_from = people.tick + settings.live_after_leaving * FPS
        if in_view or people.fault or people.dropped or seen.delay > settings.max_delay:
            self._start_waiting(now)
        self._time_the_floor(seen, {person.number: person.box for person in in_view}, now)

    def _time_the_floor(self, seen: Seen, in_view: dict[int, Floats], now: float) -> None:
        """Someone who is lost can be on the floor, but only someone in view can be seen to be up."""
        is_down = {number: _IS_DOWN.get(position) for number, position in seen.positions.items()}
        known = {**seen.lost, **in_view}
        up = [number for number in in_view if is_down.get(number) is False]
        self._lay_at = {number: box for number, box in self._lay_at.items() if number in known}
        self._lay_at |= {number: box for number, box in known.items() if is_down.get(number)}
        self._floor.update(
            down=self._outside_beds([box for number, box in known.items() if is_down.get(number)]),
            # Someone who gets up may walk off at once, and is then up at the place where they lay too.
            upright=[box for number in up for box in (in_view[number], self._lay_at.get(number, in_view[number]))],
            unknown=[*self._occupancy.hidden, *(box for number, box in in_view.items() if is_down.get(number) is None)],
            now=now,
        )

    def _add_break(self, now: float) -> float:
        """End a run of unusable frames, and return its seconds, with those of the runs that came closely before it."""
        if self._sight_time - self._break_end > self._settings.max_break:
            self._break_seconds = 0.0
        self._break_seconds, self._break_end = self._break_seconds + now - self._sight_time, now
        return self._break_seconds

    def _doubt_about(self, seen: Seen) -> str | None:
        if seen.people.fault:
            return FAULTS[seen.people.fault]
        if seen.frame is None:
            return "saved tracks hold no pictures to look at"
        return "the pictures are late" if seen.delay > self._settings.max_delay else None

    def _on_search(self, searched: Searched, now: float) -> None:
        result, before = searched.result, self._current_search()
        self._search, self._search_tick = result, searched.tick
        down = list(result.on_floor)
        for box in (*result.people, *result.suspects):
            down += self._occupancy.note_suspect(box, now)
        # Something that passes may be taken for a person once, so only those found twice in a row are remembered.
        for box in result.people:
            if before and boxes.shared_area(box, before.people).any():
                self._occupancy.note_found(box)
        self._floor.update(self._outside_beds(down), [], list(result.suspects), now)
        if not result.empty:
            self._empty_since = now
        elif self._current_search():
            self._changed_unseen |= self._was_blind and searched.rearranged
            self._was_blind = False
            if now - self._empty_since >= self._settings.empty_for_if_blind:
                self._unproven_since_blind = False
            if now - self._empty_since >= self._settings.empty_for_if_changed:
                self._changed_unseen = False

    def _on_fall(self, person: int | None, box: Floats, now: float) -> None:
        if person is None:
            self._occupancy.note_found(box)
        else:
            self._occupancy.note_fall(person, now)
        # Someone who vanished as they fell is on the floor, though they were never seen to lie there.
        hidden_there = [other for other in self._occupancy.hidden if boxes.shared_area(box, other) > 0]
        self._floor.update(self._outside_beds(hidden_there), [], [], now)

    def _on_checked(self) -> None:
        """A person's word removes those who are hidden, and never anyone whom the camera sees."""
        self._occupancy.forget_hidden()
        self._was_blind = self._changed_unseen = False
        found = [*self._search.people, *self._search.suspects] if self._search else []
        self._floor.keep_only([*self._occupancy.in_view, *found])

    def _outside_beds(self, found: Sequence[Floats]) -> list[Floats]:
        return [box for box in found if not any(contains(bed, box) for bed in self._beds)]

    def _lose_sight(self, doubt: str | None, now: float) -> None:
        self._occupancy.lose_sight()
        self._picture_doubt, self._proof_needed_from = doubt, self._tick
        self._start_waiting(now)

    def _start_waiting(self, now: float) -> None:
        self._empty_since, self._empty_since_tick = now, self._tick

    def _current_search(self) -> SearchResult | None:
        """Return the last search, unless it is old, or something has happened in the room since its picture."""
        lasts = self._tick - self._search_tick <= self._settings.search_lasts * FPS
        return self._search if lasts and self._search_tick >= self._empty_since_tick else None

    def _doubt(self, now: float) -> str | None:
        settings, search = self._settings, self._current_search()
        if self._picture_doubt:
            return self._picture_doubt
        if now - self._frame_time > settings.max_break:
            return "the pictures are late"
        if search and not search.empty:
            return "something in view may be a person"
        empty_for = self._frame_time - self._empty_since
        if self._changed_unseen and empty_for < settings.empty_for_if_changed:
            return "the room changed while it could not be seen, so someone may have come in"
        needed = settings.empty_for_if_blind if self._unproven_since_blind else settings.empty_for
        if empty_for < needed:
            since = " since it could not be seen" if self._unproven_since_blind else ""
            return f"it has looked empty for only {math.floor(max(empty_for, 0))} of {needed:.0f} s{since}"
        if self._proof_tick is None or self._proof_tick < self._proof_needed_from:
            return "no recent movement or sensor noise shows that the picture of the empty room is live"
        return None if search else "no recent search has shown it to be empty"
