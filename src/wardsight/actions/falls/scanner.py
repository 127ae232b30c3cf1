"""The scanner joins the two finders of descents, and keeps the few pictures by which a descent is judged."""

from collections import deque
from dataclasses import dataclass

from wardsight.actions.falls.descents import SETTINGS, Descent, DescentFinder
from wardsight.actions.falls.untracked import UntrackedFinder, miniature_of
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People

BEFORE = 45
"""A descent's place is also read in a picture from up to this many ticks earlier, to see what has changed."""


@dataclass(frozen=True)
class Candidate:
    """A candidate is a descent with its frame and an earlier one, which may have been too dark or blank to use."""

    descent: Descent
    before: Frame
    after: Frame
    usable_before: bool = True


class CandidateScanner:
    """This follows one unbroken stretch of frames."""

    def __init__(self) -> None:
        self._descents, self._untracked = DescentFinder(), UntrackedFinder()
        self._kept = deque[tuple[Frame, bool]]()  # one for each second, and whether it is usable
        self._latest: tuple[Frame, People] | None = None
        self._looked_at = -1

    def add(self, frame: Frame, people: People) -> list[Candidate]:
        """Take the next frame, and return the candidates in it. There are some only a few times a second."""
        self._descents.add(people)
        self._latest = frame, people
        if people.tick // SETTINGS.interval == self._looked_at // SETTINGS.interval:
            return []
        return self._look(frame, people, last_chance=False)

    def finish(self) -> list[Candidate]:
        """Return the candidates in the last frame, without waiting for anyone to come to rest."""
        return self._look(*self._latest, last_chance=True) if self._latest else []

    def _look(self, frame: Frame, people: People, last_chance: bool) -> list[Candidate]:
        self._looked_at = people.tick
        descents = self._descents.look(people, last_chance)
        if not self._kept or frame.tick // FPS > self._kept[-1][0].tick // FPS:
            self._kept.append((frame, people.fault not in ("dark", "blank")))
        while self._kept[0][0].tick < frame.tick - BEFORE:
            self._kept.popleft()
        descents += self._untracked.add(people, miniature_of(frame.grey), last_chance)
        before, usable = self._kept[0]
        return [Candidate(descent, before, frame, usable) for descent in descents]
