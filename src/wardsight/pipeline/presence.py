"""Keeping account of time: who was in view, who could not be judged, and when nothing was watched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.records import Gap, Summary, Visit
from wardsight.core.window import BRIDGED

LONGEST_VISIT = 600 * FPS
"""A longer stay is reported in parts, so that nothing grows without end."""


@dataclass
class _Stay:
    start: int
    stop: int
    unreadable: list[list[int]] = field(default_factory=list)


class Presence:
    def __init__(self, source: str) -> None:
        self._source = source
        self._stays: dict[int, _Stay] = {}
        self._ticks = self._frames = self._dropped = self._person_ticks = self._unreadable_ticks = self._people = 0
        self._highest = -1
        self._started: datetime | None = None

    def add(self, people: People) -> Iterator[Visit | Gap]:
        yield from self.advance(people.tick)
        self._ticks, self._frames, self._dropped = people.tick + 1, self._frames + 1, self._dropped + people.dropped
        self._started = self._started or people.utc
        for number, readable in zip(people.ids.tolist(), people.readable, strict=True):
            stay = self._stays.setdefault(number, _Stay(people.tick, people.tick))
            if not readable:
                if not stay.unreadable or stay.unreadable[-1][1] < stay.stop:
                    stay.unreadable.append([stay.stop, stay.stop])
                stay.unreadable[-1][1] = self._ticks
            stay.stop = self._ticks
        self._people += int((people.ids > self._highest).sum())  # numbers are given out in order
        self._highest = int(people.ids.max(initial=self._highest))

    def advance(self, tick: int) -> Iterator[Visit | Gap]:
        """Move on to a tick, with no picture since the last."""
        if tick - self._ticks > BRIDGED:
            yield Gap(self._source, self._ticks / FPS, tick / FPS)
        self._ticks = max(self._ticks, tick)
        for number, stay in list(self._stays.items()):
            if tick - stay.stop > BRIDGED or stay.stop - stay.start >= LONGEST_VISIT:
                yield self._close(number)

    def finish(self) -> Iterator[Visit]:
        yield from map(self._close, list(self._stays))

    def _close(self, number: int) -> Visit:
        stay = self._stays.pop(number)
        self._person_ticks += stay.stop - stay.start
        self._unreadable_ticks += sum(stop - start for start, stop in stay.unreadable)
        unreadable = tuple((start / FPS, stop / FPS) for start, stop in stay.unreadable)
        return Visit(self._source, number, stay.start / FPS, stay.stop / FPS, unreadable)

    def summary(self) -> Summary:
        return Summary(
            self._source,
            seconds=self._ticks / FPS,
            frames=self._frames,
            dropped=self._dropped,
            people=self._people,
            person_seconds=self._person_ticks / FPS,
            unreadable_seconds=self._unreadable_ticks / FPS,
            started=self._started,
        )
