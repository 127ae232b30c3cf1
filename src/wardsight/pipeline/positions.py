"""This stage gives each person's body position, also for those whom the tracker has lost.

Reading a position from the picture is costly, so it is done only when someone has changed their place or shape, and
for one person at a time. The answer holds for as long as they keep still.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wardsight.actions.falls.descents import drop
from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.labels import FALL
from wardsight.core.positions import Position
from wardsight.core.records import Event
from wardsight.core.window import Sighting, sightings
from wardsight.perception.position import (
    FLOOR,
    NOBODY,
    POSTER,
    body_cues,
    embed_crop,
    plainly_upright,
    position_of,
    shipped_head,
    surroundings,
)
from wardsight.perception.posture import position_by_pose
from wardsight.perception.scene_change import has_changed, signature_within
from wardsight.pipeline.background import BackgroundTask
from wardsight.pipeline.observations import Observation, Opened, Problem, Seen


@dataclass(frozen=True)
class ReaderSettings:
    """These numbers say when a position is read again. Times are in ticks, and distances in lengths of a box.

    interval: between two looks at who has moved. pause: between two readings of one source.
    moved: how far a side of someone's box must move for their position to be in doubt.
    still: how far it may move between two looks while they are at rest.
    settle_upright: how long someone who seems upright must rest before a reading. They may lie towards the camera.
    stale: how long an answer that is in doubt is kept. Someone who does not come to rest is read after this long.
    retry: between readings of someone unknown, and of someone lost whose surroundings keep changing.
    gone: someone lost is forgotten once it is this likely that nobody is at their place.
    still_down: someone on the floor stays there until that is less likely than this.
    risen: how far the top of the box of someone who lay must come up for them to have risen.
    max_lost: how many lost people are kept.
    """

    interval: int = 5
    pause: int = FPS
    moved: float = 0.15
    still: float = 0.06
    settle_upright: int = 4 * FPS
    stale: int = 25
    retry: int = 10 * FPS
    gone: float = 0.5
    still_down: float = 0.15
    risen: float = 0.25
    max_lost: int = 20


SETTINGS = ReaderSettings()


@dataclass(frozen=True)
class _Answer:
    """These are the probabilities of `CLASSES` for one person, as they were `seen`, in the frame at `tick`."""

    person: int
    seen: Sighting
    tick: int
    probabilities: Floats
    signature: Floats


@dataclass
class _Body:
    """This is one person, in view or lost.

    looked: their box at the last look. resting_since: when it last moved.
    doubted_since: when they ceased to look as they did for `answer`.
    stood, fallen: their box when they were last known to be upright, and where they lay after a fall.
    """

    seen: Sighting
    looked: Floats
    resting_since: int
    doubted_since: float
    position: Position = "unknown"
    answer: _Answer | None = None
    stood: Floats | None = None
    fallen: Floats | None = None
    lost: bool = False

    @property
    def walks_on(self) -> bool:
        """This is True if they were upright and have not come down since, though their legs may now be hidden."""
        if self.position != "upright" or self.stood is None:
            return False
        return bool(drop(self.stood, self.seen.box) < SETTINGS.moved * boxes.extent(self.stood).max())

    @property
    def has_stood_up(self) -> bool:
        """This is True if their pose shows them upright. Someone who lay must also have risen, as poses can mislead."""
        if not plainly_upright(self.seen):
            return False
        lay = self.fallen if self.answer is None else self.answer.seen.box
        return self.position not in ("floor", "lying") or lay is None or _has_risen(lay, self.seen.box)

    @property
    def lies_where_fallen(self) -> bool:
        """This is True if they were seen to fall, and their head has not come up since."""
        return not (self.fallen is None or plainly_upright(self.seen) or _has_risen(self.fallen, self.seen.box))


class PositionReader:
    """This follows one source, and fills in the `positions` and `lost` of each `Seen`."""

    def __init__(self) -> None:
        self._task = BackgroundTask[_Answer]("reading positions")
        self._bodies: dict[int, _Body] = {}
        self._look_due = self._reading_due = 0

    def read(self, stream: Iterable[Observation]) -> Iterator[Observation]:
        """Pass on the stream. Saved tracks have no pictures, so their positions come from the poses alone."""
        with self._task:
            for observation in stream:
                if isinstance(observation, Opened):
                    self._task.live = observation.live
                elif isinstance(observation, Event) and observation.label == FALL and observation.person:
                    self._note_fall(observation.person)
                if not isinstance(observation, Seen):
                    yield observation
                elif observation.frame is None:
                    in_view = sightings(observation.people)
                    yield replace(observation, positions={n: position_by_pose(seen) for n, seen in in_view.items()})
                else:
                    yield from self._on_frame(observation, observation.frame)

    def _on_frame(self, seen: Seen, frame: Frame) -> Iterator[Seen | Problem]:
        for number in seen.things:
            self._bodies.pop(number, None)
        if seen.people.fault in (None, "slow"):
            self._follow(sightings(seen.people), frame.tick)
            if frame.tick >= self._look_due:
                self._look_due = frame.tick + SETTINGS.interval
                self._look(frame, seen.delay)
        for result in self._task.collect():
            if isinstance(result, Problem):
                yield result
            else:
                self._take(result)
        scale = np.tile(frame.size, 2)
        positions = {number: body.position for number, body in self._bodies.items()}
        lost = {number: body.seen.box / scale for number, body in self._bodies.items() if body.lost}
        yield replace(seen, positions=positions, lost=lost)

    def _note_fall(self, person: int) -> None:
        """Someone who was seen to fall is on the floor, even if little of them shows there."""
        if (body := self._bodies.get(person)) and not plainly_upright(body.seen):
            body.position, body.fallen = "floor", body.seen.box

    def _follow(self, in_view: dict[int, Sighting], tick: int) -> None:
        for number, body in list(self._bodies.items()):
            if number not in in_view and not body.lost:
                body.lost, body.doubted_since = True, min(body.doubted_since, tick)
                if body.walks_on:
                    del self._bodies[number]
        for number, seen in in_view.items():
            if number not in self._bodies:
                self._bodies[number] = self._found_again(seen) or _Body(seen, seen.box, tick, tick)
            self._bodies[number].seen, self._bodies[number].lost = seen, False
        for number in [number for number, body in self._bodies.items() if body.lost][: -SETTINGS.max_lost]:
            del self._bodies[number]

    def _found_again(self, seen: Sighting) -> _Body | None:
        """Take over from whoever was lost where a new track begins. Someone who walks up to them does not."""
        for number, body in self._bodies.items():
            if body.lost and boxes.nested(body.seen.box, seen.box) > 0.5:
                return self._bodies.pop(number)
        return None

    def _look(self, frame: Frame, delay: float) -> None:
        """Note who has moved, and read the position that has been in doubt for longest."""
        tick = frame.tick
        for body in self._bodies.values():
            if _shift(body.looked, body.seen.box) > SETTINGS.still:
                body.resting_since = tick
            body.looked = body.seen.box
            if self._has_changed(body, frame):
                body.doubted_since = min(body.doubted_since, tick)
            if body.lost or body.doubted_since == math.inf:
                continue
            if body.has_stood_up:
                body.position, body.stood, body.fallen = "upright", body.seen.box, None
            elif tick - body.doubted_since > 2 * SETTINGS.stale and body.position != "floor" and not body.walks_on:
                body.position = "unknown"
        due = [number for number, body in self._bodies.items() if self._is_due(body, tick)]
        if due and tick >= self._reading_due and self._task.can_start(delay):
            number = min(due, key=lambda number: self._bodies[number].doubted_since)
            self._task.start(partial(_read, frame, number, self._bodies[number].seen, self._bodies[number].lost))
            self._reading_due = tick + SETTINGS.pause

    def _has_changed(self, body: _Body, frame: Frame) -> bool:
        if (answer := body.answer) is None or _shift(answer.seen.box, body.seen.box) > SETTINGS.moved:
            return True
        if frame.tick - answer.tick < SETTINGS.retry:
            return False
        # A box without a pose does not follow a body that sits up, or that is carried away.
        unposed = body.lost or not body.seen.metre
        return body.position == "unknown" or (unposed and has_changed(answer.signature, _signature(frame, answer.seen)))

    def _is_due(self, body: _Body, tick: int) -> bool:
        if body.doubted_since == math.inf:
            return False
        if body.lost:  # the picture of their place would show whoever stands in front of it
            others = [other.seen.box for other in self._bodies.values() if not other.lost]
            return not any(boxes.nested(body.seen.box, box) > 0.3 for box in others)
        rested = tick - body.resting_since
        if body.walks_on:
            return rested >= SETTINGS.settle_upright
        # Someone who has just come down from their feet may have fallen, and the pictures of a fall come first.
        return (rested > 0 and body.position != "upright") or tick - body.doubted_since >= SETTINGS.stale

    def _take(self, answer: _Answer) -> None:
        if (body := self._bodies.get(answer.person)) is None:
            return
        probabilities = answer.probabilities
        body.answer, body.doubted_since = answer, math.inf
        if body.lost and probabilities[[NOBODY, POSTER]].sum() >= SETTINGS.gone:
            del self._bodies[answer.person]
        if body.position == "floor" and (body.lies_where_fallen or probabilities[FLOOR] >= SETTINGS.still_down):
            return
        body.fallen = None
        body.position = position_of(probabilities)
        if body.position == "unknown" and not body.lost and plainly_upright(body.seen):
            body.position = "upright"
        body.stood = answer.seen.box if body.position == "upright" else None


def _read(frame: Frame, person: int, seen: Sighting, lost: bool) -> _Answer:
    embedding = embed_crop(frame.pixels, frame.size, surroundings(seen.box, frame.size))
    probabilities = np.exp(shipped_head()(embedding, None if lost else body_cues(seen.box, frame.size, seen)))
    return _Answer(person, seen, frame.tick, probabilities, _signature(frame, seen))


def _has_risen(before: Floats, after: Floats) -> bool:
    return bool(before[1] - after[1] >= SETTINGS.risen * boxes.extent(before).max())


def _signature(frame: Frame, seen: Sighting) -> Floats:
    return signature_within(frame.grey, seen.box / np.tile(frame.size, 2))


def _shift(before: Floats, after: Floats) -> float:
    """Return how far any side of a box has moved, in lengths of the box."""
    return float(np.abs(after - before).max() / max(boxes.extent(before).max(), 1))
