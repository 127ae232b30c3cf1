"""Timestamps are repaired where a recorder's clock was reset, stuck or briefly wrong. Real gaps stay gaps."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class TimestampSettings:
    """These numbers were set by reasoning about recorders, and not fitted to data.

    max_step: a stamp further than these seconds from the last is a jump. Jitter and reordering stay well below it.
    lookahead: the pictures that are read past a jump, to see whether the clock comes back. They are held decoded, so
        memory sets the limit: 30 pictures of 4K take 370 MB.
    """

    max_step: float = 1.0
    lookahead: int = 30


SETTINGS = TimestampSettings()


class Timeline[T]:
    """A timeline gives pictures their seconds since the first, which never go back.

    A picture whose stamp is missing, repeats the last, or is a stray comes one interval after the picture before it.
    So does the first after a reset. A jump forward that lasts is a real gap.

    stamped: each picture, after its timestamp in seconds.
    interval: the usual seconds between pictures.
    look_ahead: False for a live source, which cannot wait for later pictures. A stray then looks like a gap.
    """

    def __init__(self, stamped: Iterable[tuple[float | None, T]], interval: float, look_ahead: bool = True) -> None:
        self._stamped, self._interval = iter(stamped), interval
        self._lookahead = SETTINGS.lookahead if look_ahead else 0
        self._ahead: deque[tuple[float | None, T]] = deque()
        self._origin: float | None = None  # the stamp of the timeline's second 0
        self._earlier_origin: float | None = None  # the same, before the last reset
        self.repaired = False
        """This is True once a stamp has been overruled, after which the length that the source declares is wrong."""

    def __iter__(self) -> Iterator[tuple[float, T]]:
        seconds, previous = -self._interval, None
        while item := self._ahead.popleft() if self._ahead else next(self._stamped, None):
            stamp, picture = item
            if stamp is None or stamp == previous:
                seconds += self._interval
            else:
                seconds = self._place(stamp, seconds)
            previous = stamp
            yield seconds, picture

    def _place(self, stamp: float, last: float) -> float:
        """Return the seconds of the picture that follows the one at `last`."""
        step = None if self._origin is None else stamp - self._origin - last
        if step is not None and abs(step) <= SETTINGS.max_step:
            return last + max(step, 0)
        if self._earlier_origin is not None and 0 <= stamp - self._earlier_origin - last <= SETTINGS.max_step:
            self._origin, self._earlier_origin = self._earlier_origin, None  # that reset was a long run of strays
            return stamp - self._origin
        stuck = next(self._later_stamps(), None) == stamp
        if stuck or (step is not None and self._comes_back(stamp, step)):
            self.repaired = True
        elif step is not None and step > 0:
            return last + step
        else:
            self.repaired |= step is not None
            self._earlier_origin = self._origin
            self._origin = stamp - last - self._interval
        return last + self._interval

    def _comes_back(self, stamp: float, step: float) -> bool:
        """Tell whether a clock that has jumped by `step` soon jumps the other way, to go on from where it was."""
        before_jump, previous = stamp - step, stamp
        for later in self._later_stamps():
            jumps_back = abs(later - previous) > SETTINGS.max_step and (later - previous) * step < 0
            if jumps_back and later >= before_jump:
                return True
            previous = later
        return False

    def _later_stamps(self) -> Iterator[float]:
        for place in range(self._lookahead):
            if place == len(self._ahead):
                if (item := next(self._stamped, None)) is None:
                    return
                self._ahead.append(item)
            if (stamp := self._ahead[place][0]) is not None:
                yield stamp
