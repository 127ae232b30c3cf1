"""From class scores at every tick to bouts: unbroken stretches of one action."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Floats, Ints
from wardsight.core.frame import FPS

ACTIVE = 0.35
"""The probability of any action from which a tick belongs to a bout."""
PAUSE = 10
"""Quiet ticks that end a bout."""
IGNORED = -1
"""The target of a tick that is neither surely an action nor surely idle."""
SHORTEST, LONGEST = 3, 30 * FPS
TURN, TURN_AT_FALL = 45.0, 18.0
"""The evidence, in nats, that splits a bout in which one action gives way to another without a pause: about 2 s of
each, since a shorter stretch of a call or a wave can look like a cough. A fall is over sooner than that."""


@dataclass(frozen=True)
class Bout:
    """scores: (ticks, classes) log probabilities from the tick `start`. Class 0 is `other`."""

    start: int
    scores: Floats

    @property
    def stop(self) -> int:
        return self.start + len(self.scores)

    @property
    def activity(self) -> Floats:
        return activity_of(self.scores)

    @property
    def pooled(self) -> Floats:
        """(classes,) the mean log probability, in which the liveliest ticks count most."""
        return np.average(self.scores, axis=0, weights=self.activity**2 + 1e-9)


def activity_of(scores: Floats) -> Floats:
    return 1 - np.exp(scores[..., 0])


class BoutFinder:
    """Takes one person's scores tick by tick.

    kinds: (classes,) equal numbers for classes that look alike. fall: the place of that class, if there is one.
    """

    def __init__(self, kinds: Ints, fall: int | None) -> None:
        self._kinds = kinds[1:, None] == np.unique(kinds[1:])
        self._bars = np.where(np.unique(kinds[1:]) == (kinds[fall] if fall else -1), TURN_AT_FALL, TURN)
        self._scores: list[Floats] = []
        self._quiet = 0
        self.start: int | None = None
        """Where the open bout began."""

    def add(self, start: int, scores: Floats) -> Iterator[Bout]:
        """The bouts that end within these ticks, which follow on from the last."""
        for tick, (row, activity) in enumerate(zip(scores, activity_of(scores), strict=True), start):
            self._quiet = 0 if activity >= ACTIVE else self._quiet + 1
            if self.start is None and not self._quiet:
                self.start = tick
            if self.start is None:
                continue
            self._scores.append(row)
            if self._quiet >= PAUSE or len(self._scores) >= LONGEST:
                yield from self.finish()
            elif not self._quiet and (turn := self._turn()):
                yield Bout(self.start, np.array(self._scores[:turn]))
                self.start, self._scores = self.start + turn, self._scores[turn:]

    def finish(self) -> Iterator[Bout]:
        start, scores = self.start, self._scores[: len(self._scores) - self._quiet]
        self.start, self._scores = None, []
        if start is not None and len(scores) >= SHORTEST:
            yield Bout(start, np.array(scores))

    def _turn(self) -> int:
        """The place at which two actions explain the open bout far better than one, or 0."""
        if len(self._scores) < 4 * SHORTEST:
            return 0
        # The floor keeps a few sure ticks from deciding alone.
        sums = np.log(np.exp(self._scores)[:, 1:] @ self._kinds + 0.1).cumsum(0)
        gains = sums.max(1) + (sums[-1] - sums).max(1) - sums[-1].max()
        last = int(gains.argmax())
        sides = [sums[last].argmax(), (sums[-1] - sums[last]).argmax()]
        return last + 1 if gains[last] > self._bars[sides].min() else 0


def bouts_in(start: int, scores: Floats, kinds: Ints, fall: int | None) -> list[Bout]:
    finder = BoutFinder(kinds, fall)
    return [*finder.add(start, scores), *finder.finish()]
