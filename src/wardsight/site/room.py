"""What one camera knows of its room: who is in it, who lies on its floor, and whether it is surely empty."""

import itertools
import math
import threading
import time
from collections.abc import Sequence

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.records import Event
from wardsight.core.window import sightings
from wardsight.perception import person_search
from wardsight.perception.detector import SURE, Detections
from wardsight.room.advice import Situation
from wardsight.room.floor import Floor, is_down
from wardsight.room.lookout import FAINT
from wardsight.room.occupancy import Occupancy, within
from wardsight.site.config import Camera
from wardsight.site.health import WATCHED, State

CLEAR = 30.0
"""Seconds of unbroken live video with nobody in it, before a robot may go in."""
BREAK = 1.5
"""Seconds without a picture in which someone could have come in and hidden."""
SEARCH_LASTS = 60.0
"""Seconds for which a search of the picture, at one turn, still counts."""


class Room:
    """Its camera's thread feeds it, and any other may ask. Boxes are in shares of the picture.

    people: those who were in it when the site last ran. They count as lost until they are seen again.
    down: those of them who were on the floor.
    """

    def __init__(self, camera: Camera, people: Sequence[Floats] = (), down: Sequence[Floats] = ()) -> None:
        self._camera, self._lock = camera, threading.Lock()
        self._occupancy, self._floor = Occupancy(camera.doors), Floor(down, time.monotonic())
        self._occupancy.lost = {-number: box for number, box in enumerate(people, 1)}
        self._clear_since = self._seen_at = -math.inf
        self._searched = dict.fromkeys(person_search.TURNS, -math.inf)
        self._suspicion = 0.0
        self.latest: tuple[Frame | None, People] | None = None

    def zone_at(self, box: Floats) -> str:
        return next((z.name for z in self._camera.zones if within(z.polygon, boxes.centre(box))), self._camera.name)

    def see(self, frame: Frame | None, people: People, state: State) -> None:
        assert people.utc
        now, scale = time.monotonic(), np.tile(people.size, 2)
        postures = [(is_down(seen), seen.box / scale) for seen in sightings(people).values()]
        with self._lock:
            self._occupancy.see(people)
            broken = not self.latest or not 0 <= people.tick - self.latest[1].tick <= BREAK * FPS
            if len(people.ids) or state != "online" or broken:
                self._clear_since = now
            upright = [box for down, box in postures if down is False]
            # Someone whose posture cannot be told stays down if they were, as does someone lost.
            unknown = [*self._occupancy.lost.values(), *(box for down, box in postures if down is None)]
            self._floor.see(self._outside_beds([box for down, box in postures if down]), upright, unknown, now)
            self.latest, self._seen_at = (frame, people), now

    def hear(self, event: Event) -> None:
        with self._lock:
            self._occupancy.hear(event)

    @property
    def next_turn(self) -> int:
        return min(self._searched, key=self._searched.__getitem__)

    @property
    def searched_all(self) -> bool:
        """At every turn, since it was last clear."""
        return min(self._searched.values()) >= self._clear_since

    def searched(self, frame: Frame, turns: int, found: Detections, when: float) -> None:
        """What the sentry found in a picture in which the tracker has nobody."""
        width, height = boxes.extent(found.xyxy).T
        lying = found.xyxy[(found.scores >= SURE) & (width > 1.2 * height)] / np.tile(frame.pixels.shape[1::-1], 2)
        with self._lock:
            # A turn that shows something stays the stalest, and so is looked at again until it shows nothing.
            self._suspicion = float(found.scores.max(initial=0))
            if self._suspicion:
                self._clear_since, self._searched[turns] = time.monotonic(), -math.inf
            else:
                self._searched[turns] = when
            self._floor.see(self._outside_beds(list(lying)), [], [], time.monotonic())

    def checked(self) -> None:
        """Someone has looked, and vouches that nobody is hidden in it."""
        with self._lock:
            self._occupancy.lost.clear()
            self._floor = Floor()

    def situation(self, state: State) -> Situation:
        with self._lock:
            people = len(self._occupancy.seen) if state in WATCHED else 0
            return Situation(people, len(self._occupancy.lost), self._doubt(state))

    def _doubt(self, state: State) -> str | None:
        if state != "online":
            return f"the camera is {state}"
        if not (self.latest and self.latest[0]):
            return "saved tracks hold no pictures to look at"
        if self._suspicion:
            return FAINT
        if (now := time.monotonic()) - self._seen_at > BREAK:
            return "the pictures are late"
        if self._seen_at - self._clear_since < CLEAR:
            return f"it has been clear for only {self._seen_at - self._clear_since:.0f} of {CLEAR:.0f} s"
        if min(self._searched.values()) < max(self._clear_since, now - SEARCH_LASTS):
            return "the search for people who keep still is not up to date"
        return None

    def everyone(self) -> list[Floats]:
        with self._lock:
            return list(itertools.chain(self._occupancy.seen.values(), self._occupancy.lost.values()))

    def down_for(self, seconds: float) -> list[Floats]:
        with self._lock:
            return self._floor.down_for(seconds)

    def _outside_beds(self, found: list[Floats]) -> list[Floats]:
        beds = [zone.polygon for zone in self._camera.zones if zone.bed]
        return [box for box in found if not any(within(bed, boxes.centre(box)) for bed in beds)]
