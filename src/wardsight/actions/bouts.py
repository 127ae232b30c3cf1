"""This module turns class scores at every tick into bouts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Floats, Ints
from wardsight.core.frame import FPS

IGNORED = -1
"""The target of a tick that is neither surely an action nor surely idle."""
SHORTEST, LONGEST = 3, 30 * FPS
"""The fewest and the most ticks in a bout."""


@dataclass(frozen=True)
class BoutSettings:
    """These numbers say where a bout starts and ends. They were set by hand, and calibrations depend on them.

    min_activity: the probability of any action from which a tick belongs to a bout.
    pause: quiet ticks that end a bout.
    split_evidence: the nats that split a bout in which one action gives way to another without a pause. That is about
        2 s of each, since a shorter stretch of a call or a wave can look like a cough.
    split_evidence_at_fall: the same where either is a fall, which is over sooner than that.
    probability_floor: is added to each probability in that evidence, so that a few sure ticks do not decide alone.
    """

    min_activity: float = 0.35
    pause: int = 10
    split_evidence: float = 45.0
    split_evidence_at_fall: float = 18.0
    probability_floor: float = 0.1


BOUT_SETTINGS = BoutSettings()


@dataclass(frozen=True)
class Bout:
    """A bout is an unbroken stretch of one action by one person.

    scores: (ticks, classes) log probabilities from the tick `start`. Class 0 is `other`.
    """

    start: int
    scores: Floats

    @property
    def stop(self) -> int:
        """Return the tick after its last."""
        return self.start + len(self.scores)

    @property
    def activity(self) -> Floats:
        """Return the probability of any action at each tick."""
        return activity_of(self.scores)

    @property
    def pooled(self) -> Floats:
        """Return the (classes,) mean log probability, in which the most active ticks count most."""
        return np.average(self.scores, axis=0, weights=self.activity**2 + 1e-9)


def activity_of(scores: Floats) -> Floats:
    """Return the probability of any action, from (..., classes) log probabilities."""
    return 1 - np.exp(scores[..., 0])


class BoutFinder:
    """This class finds the bouts in one person's scores as they come.

    kinds, fall: as in `Classes`.
    """

    def __init__(self, kinds: Ints, fall: int | None) -> None:
        action_kinds = np.unique(kinds[1:])
        self._membership = kinds[1:, None] == action_kinds  # (actions, kinds)
        is_fall = action_kinds == (kinds[fall] if fall else -1)
        self._evidence_needed = np.where(is_fall, BOUT_SETTINGS.split_evidence_at_fall, BOUT_SETTINGS.split_evidence)
        self._scores: list[Floats] = []
        self._quiet = 0
        self.start: int | None = None
        """The tick at which the open bout began, if there is one."""

    def add(self, start: int, scores: Floats) -> Iterator[Bout]:
        """Yield the bouts that end within these (ticks, classes) scores, which follow on from the last."""
        for tick, (row, activity) in enumerate(zip(scores, activity_of(scores), strict=True), start):
            self._quiet = 0 if activity >= BOUT_SETTINGS.min_activity else self._quiet + 1
            if self.start is None and not self._quiet:
                self.start = tick
            if self.start is None:
                continue
            self._scores.append(row)
            if self._quiet >= BOUT_SETTINGS.pause or len(self._scores) >= LONGEST:
                yield from self.finish()
            elif not self._quiet and (split := self._split_point()):
                yield Bout(self.start, np.array(self._scores[:split]))
                self.start, self._scores = self.start + split, self._scores[split:]

    def finish(self) -> Iterator[Bout]:
        """Close the open bout, and yield it without its quiet end if it is long enough."""
        start = self.start
        scores = self._scores[: len(self._scores) - self._quiet]
        self.start, self._scores = None, []
        if start is not None and len(scores) >= SHORTEST:
            yield Bout(start, np.array(scores))

    def _split_point(self) -> int:
        """Return the index at which two actions explain the open bout far better than one, or 0."""
        if len(self._scores) < 4 * SHORTEST:
            return 0
        by_kind = np.exp(self._scores)[:, 1:] @ self._membership
        before = np.log(by_kind + BOUT_SETTINGS.probability_floor).cumsum(0)  # each kind's evidence up to each tick
        after = before[-1] - before
        gains = before.max(1) + after.max(1) - before[-1].max()
        best = int(gains.argmax())
        both_kinds = [before[best].argmax(), after[best].argmax()]
        return best + 1 if gains[best] > self._evidence_needed[both_kinds].min() else 0


def bouts_in(start: int, scores: Floats, kinds: Ints, fall: int | None) -> list[Bout]:
    """Return all the bouts in (ticks, classes) scores that begin at the tick `start`."""
    finder = BoutFinder(kinds, fall)
    return [*finder.add(start, scores), *finder.finish()]
