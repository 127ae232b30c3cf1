"""The last stage accounts for time: who was in view, who could not be judged, and when nothing was watched."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from wardsight.actions.bouts import SHORTEST
from wardsight.core.frame import FPS
from wardsight.core.heard import Heard
from wardsight.core.labels import FALL
from wardsight.core.people import People
from wardsight.core.records import Event, Gap, GapReason, Summary, Visit
from wardsight.core.window import BRIDGED
from wardsight.pipeline.observations import Observation, Problem, Seen

LONGEST_VISIT = 600 * FPS
"""A longer stay is reported in parts, so that nothing grows without end."""

SOUND_OVERRUN = 2 * FPS
"""A recording's sound may outlast its last picture by so many ticks before that time counts as not watched."""

REMEMBERED_GAPS = 100
"""So many of the latest gaps are kept, which reaches further back than any event that is still to be reported."""


def account_for_time(
    stream: Iterable[Observation], source: str, personal: bool = True, started: datetime | None = None
) -> Iterator[Observation]:
    """Add each `Visit` and `Gap`, and complete the `Summary`.

    An event that lies mostly in gaps is left out, since it rests on pictures that cannot be judged. A fall never is,
    and nor is one that was heard.

    personal: False if the subjects are whole pictures, which are not counted as people.
    started: the time of a recording's first frame, if that is known. It gives each event its real times.
    """
    account, problems = TimeAccount(source, started), dict[str, str | None]()
    for observation in stream:
        if isinstance(observation, Summary):
            yield from account.finish(round(observation.seconds * FPS))
            yield account.completed(observation, [text for text in problems.values() if text])
            continue
        if (
            isinstance(observation, Event)
            and _needs_usable_pictures(observation)
            and account.mostly_unwatched(observation)
        ):
            continue
        yield _timed(observation, started) if started and isinstance(observation, Event) else observation
        if isinstance(observation, Seen):
            people = observation.people if personal else observation.people.nobody()
            yield from account.add(people, observation.listening)
        elif isinstance(observation, Heard):
            account.add_heard(observation)
        elif isinstance(observation, Problem):
            problems[observation.stage] = observation.text


def _timed(event: Event, started: datetime) -> Event:
    start_utc, end_utc = (started + timedelta(seconds=seconds) for seconds in (event.start, event.end))
    return replace(event, start_utc=start_utc, end_utc=end_utc)


def _needs_usable_pictures(event: Event) -> bool:
    return event.label != FALL and event.evidence == "sight"


@dataclass
class _OpenVisit:
    """This is a visit that has not yet ended, in ticks. `unreadable` holds the start and stop of each such part."""

    start: int
    stop: int
    listened: int = 0
    unreadable: list[list[int]] = field(default_factory=list)


class TimeAccount:
    """This divides one source's timeline into time watched and gaps, and the time watched into visits."""

    def __init__(self, source: str, started: datetime | None = None) -> None:
        self._source = source
        self._visits: dict[int, _OpenVisit] = {}
        self._ticks = 0  # the length of the timeline
        self._accounted = 0  # the tick up to which time has been found watched, or reported as a gap
        self._reason: GapReason | None = None  # the fault of the frames since then, if any came
        self._gaps = deque[tuple[int, int]](maxlen=REMEMBERED_GAPS)  # the start and stop of each, in ticks
        self._unwatched = Counter[GapReason]()
        self._frames = self._dropped = self._person_ticks = self._unreadable_ticks = 0
        self._numbers = defaultdict[int, int](int)  # a bit for each person number, so that months of them stay small
        self._started = started
        self._listened = self._sound_ends = 0.0  # seconds

    def add(self, people: People, listening: bool = False) -> Iterator[Visit | Gap]:
        """Take the next frame, and yield the gap and the visits that it shows to have ended."""
        if people.frozen_for:
            self._take_back(people.tick - people.frozen_for)
        if people.fault is None or self._reason not in (None, people.fault):
            yield from self._end_gap(people.tick)
        yield from self._end_visits(people.tick)
        self._ticks, self._reason = people.tick + 1, people.fault
        self._frames += 1
        self._dropped += people.dropped
        if people.utc and not self._started:
            self._started = people.utc - timedelta(seconds=people.tick / FPS)
        for number in people.ids.tolist():
            self._numbers[number // 1024] |= 1 << number % 1024
        if people.fault is None:
            self._accounted = self._ticks
            self._extend_visits(people, listening)

    def add_heard(self, heard: Heard) -> None:
        """Take the next second of sound."""
        self._sound_ends = max(self._sound_ends, heard.end)
        self._listened += (heard.end - heard.start) * (heard.microphone != "silent")

    def mostly_unwatched(self, event: Event) -> bool:
        """Return whether over half of an event lies in gaps, including one that has not yet ended."""
        start, stop = round(event.start * FPS), round(event.end * FPS)
        gaps = [*self._gaps, (self._accounted, self._ticks)]
        return 2 * sum(max(min(stop, last) - max(start, first), 0) for first, last in gaps) > stop - start

    def finish(self, ticks: int = 0) -> Iterator[Visit | Gap]:
        """Yield what is still open. ticks: the length of a live timeline, which may go on after its last frame."""
        self._ticks = max(self._ticks, ticks)
        if self._sound_ends * FPS > self._ticks + bool(self._frames) * SOUND_OVERRUN:
            self._ticks = math.ceil(self._sound_ends * FPS)
        if self._frames or not self._sound_ends:  # a file of sound alone lacks no pictures
            yield from self._end_gap(self._ticks)
        yield from map(self._end_visit, list(self._visits))

    def completed(self, summary: Summary, problems: Iterable[str] = ()) -> Summary:
        """Return the source's own summary with the totals, and with notes on why it could not be judged."""
        notes, seconds = [*summary.notes, *problems], self._ticks / FPS
        if summary.stopped:
            notes.append(f"stopped at {seconds:.1f} s; the rest was not watched")
        elif not summary.error and self._frames < SHORTEST and (self._frames or not self._sound_ends):
            notes.append("the video is too short to judge")
        return replace(
            summary,
            seconds=seconds,
            frames=self._frames,
            dropped=self._dropped,
            people=sum(bits.bit_count() for bits in self._numbers.values()),
            person_seconds=self._person_ticks / FPS,
            unreadable_seconds=self._unreadable_ticks / FPS,
            unwatched=tuple((reason, ticks / FPS) for reason, ticks in self._unwatched.most_common()),
            started=self._started,
            notes=tuple(notes),
            listened=round(min(self._listened, seconds), 1),
        )

    def _take_back(self, tick: int) -> None:
        """Count the time from this tick on as not watched after all, apart from the gaps that have been reported."""
        self._accounted = min(self._accounted, max(tick, self._gaps[-1][1] if self._gaps else 0))
        self._visits = {number: visit for number, visit in self._visits.items() if visit.start < self._accounted}
        for visit in self._visits.values():
            visit.stop = min(visit.stop, self._accounted)
            visit.unreadable = [
                [start, min(stop, visit.stop)] for start, stop in visit.unreadable if start < visit.stop
            ]

    def _end_gap(self, tick: int) -> Iterator[Gap]:
        if tick - self._accounted > BRIDGED:
            reason = self._reason or "no pictures"
            self._unwatched[reason] += tick - self._accounted
            self._gaps.append((self._accounted, tick))
            yield Gap(self._source, self._accounted / FPS, tick / FPS, reason)
            self._accounted = tick

    def _extend_visits(self, people: People, listening: bool) -> None:
        for number, readable in zip(people.ids.tolist(), people.readable, strict=True):
            visit = self._visits.setdefault(number, _OpenVisit(people.tick, people.tick))
            if not readable:
                if not visit.unreadable or visit.unreadable[-1][1] < visit.stop:
                    visit.unreadable.append([visit.stop, visit.stop])
                visit.unreadable[-1][1] = self._ticks
            elif listening:
                visit.listened += self._ticks - visit.stop
            visit.stop = self._ticks

    def _end_visits(self, tick: int) -> Iterator[Visit]:
        for number, visit in list(self._visits.items()):
            if tick - visit.stop > BRIDGED or visit.stop - visit.start >= LONGEST_VISIT:
                yield self._end_visit(number)

    def _end_visit(self, number: int) -> Visit:
        visit = self._visits.pop(number)
        self._person_ticks += visit.stop - visit.start
        unreadable_ticks = sum(stop - start for start, stop in visit.unreadable)
        self._unreadable_ticks += unreadable_ticks
        listened = min(visit.listened, visit.stop - visit.start - unreadable_ticks)  # some may have been taken back
        unreadable = tuple((start / FPS, stop / FPS) for start, stop in visit.unreadable)
        return Visit(self._source, number, visit.start / FPS, visit.stop / FPS, unreadable, listened / FPS)
