"""This module adds up a run's records by room and by the time of day, so that no moment of a camera counts twice.

Time is counted in whole ticks since 1970, and in quarters of an hour, of which every zone's hours are made.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import batched
from typing import NamedTuple, Self

from wardsight.actions.bouts import SHORTEST
from wardsight.core.frame import FPS
from wardsight.core.labels import SYMPTOMS
from wardsight.core.records import Event, Gap, Record, Summary, Visit
from wardsight.core.spans import Ticks, split, union, without
from wardsight.sources.placement import Placement
from wardsight.symptoms.trend import SETTINGS as TREND

HOUR = 3600 * FPS
QUARTER = HOUR // 4
SAME_EVENT = 1 * FPS
"""Like events from two recordings of one camera are the same one if no more ticks lie between them than this."""


@dataclass
class Counts:
    """Counts holds what was found in one room, in some stretch of time. Times are in ticks.

    watched: the time for which any of its cameras was watched.
    readable, unreadable: the time in view, summed over people and cameras, that could be judged and that could not.
    listened: the part of the readable time in which a microphone was listening.
    events: by label. without_person: those of them that went to no person.
    symptoms, listened_symptoms: the coughs and sneezes that count towards the trend, and those of them with sound.
    cameras: those that were watched.
    """

    watched: int = 0
    readable: int = 0
    unreadable: int = 0
    listened: float = 0
    events: Counter[str] = field(default_factory=Counter)
    without_person: Counter[str] = field(default_factory=Counter)
    symptoms: int = 0
    listened_symptoms: int = 0
    cameras: set[str] = field(default_factory=set)

    def __iadd__(self, other: Counts) -> Self:
        for name, value in vars(other).items():
            setattr(self, name, self.cameras | value if name == "cameras" else getattr(self, name) + value)
        return self


@dataclass
class RoomCounts:
    """RoomCounts holds all that was found in one room.

    quarters: the counts of each quarter of an hour in which there was anything, by its number since 1970.
    overlap: the ticks that were watched again in another recording of the same camera.
    repeated: the events that were left out for that reason, by label.
    """

    quarters: defaultdict[int, Counts] = field(default_factory=lambda: defaultdict(Counts))
    overlap: int = 0
    repeated: Counter[str] = field(default_factory=Counter)


class _Bout(NamedTuple):
    """This is as much of an event as is needed to count it. `heard` is True if sound was evidence for it."""

    start: int
    stop: int
    label: str
    person: int | None
    heard: bool


@dataclass
class _Recording:
    """This is one source's records, in ticks from its first frame. The arrays keep months of them small.

    readable: the start, stop, percentage listened to and person of each part of a visit that could be judged.
    unreadable: the start and stop of each other part.
    origin: its first tick since 1970, once that is known. length: zero if it has no pictures to judge.
    """

    placement: Placement
    bouts: list[_Bout] = field(default_factory=list)
    gaps: list[Ticks] = field(default_factory=list)
    readable: array[int] = field(default_factory=lambda: array("q"))
    unreadable: array[int] = field(default_factory=lambda: array("q"))
    origin: int | None = None
    length: int = 0


class RateCounter:
    """A RateCounter takes the records of a run's sources, in any order of sources, and counts them at the end.

    placements: by the sources' names.
    """

    def __init__(self, placements: Mapping[str, Placement]) -> None:
        self._recordings = {name: _Recording(placement) for name, placement in placements.items()}

    def add(self, record: Record) -> None:
        """Take a record. A source counts once its `Summary` has said when it started."""
        recording = self._recordings[record.source]
        match record:
            case Event():
                span = _ticks(record.start, record.end)
                recording.bouts.append(_Bout(*span, record.label, record.person, record.evidence != "sight"))
            case Visit():
                unreadable = union(_ticks(*part) for part in record.unreadable)
                readable = list(without(_ticks(record.start, record.end), unreadable))
                listened = min(round(100 * FPS * record.listened / max(_length(readable), 1)), 100)
                recording.readable.extend(number for part in readable for number in (*part, listened, record.person))
                recording.unreadable.extend(number for part in unreadable for number in part)
            case Gap():
                recording.gaps.append(_ticks(record.start, record.end))
            case Summary() if record.started:
                recording.origin = round(record.started.timestamp() * FPS)
                recording.length = round(record.seconds * FPS) if record.frames >= SHORTEST else 0

    def rooms(self) -> dict[str, RoomCounts]:
        """Return the counts of each room that has a recording with a start, in the order of their names."""
        cameras = defaultdict[str, defaultdict[str, list[tuple[int, _Recording]]]](lambda: defaultdict(list))
        for _, recording in sorted(self._recordings.items()):
            if recording.origin is not None:
                cameras[recording.placement.room][recording.placement.camera].append((recording.origin, recording))
        return {room: _count_room(cameras[room]) for room in sorted(cameras)}


def _count_room(cameras: Mapping[str, list[tuple[int, _Recording]]]) -> RoomCounts:
    room, watched = RoomCounts(), list[Ticks]()
    for camera, recordings in cameras.items():
        own = list(_count_camera(room, recordings))
        watched += own
        for quarter, _ in _by_quarter(union(own)):
            room.quarters[quarter].cameras.add(camera)
    for quarter, ticks in _by_quarter(union(watched)):
        room.quarters[quarter].watched += ticks
    return room


def _count_camera(room: RoomCounts, recordings: list[tuple[int, _Recording]]) -> Iterator[Ticks]:
    """Add one camera's people and events to a room, and yield the time watched.

    A moment belongs to the earliest recording that watched it, so a later one also fills an earlier one's gaps.
    """
    taken: list[Ticks] = []
    counted: list[_Bout] = []
    for origin, recording in sorted(recordings, key=lambda each: (each[0], -each[1].length)):
        taken = [span for span in taken if span[1] > origin]
        counted = [bout for bout in counted if bout.stop + SAME_EVENT >= origin]
        gaps = union((origin + start, origin + stop) for start, stop in recording.gaps)
        watched = list(without((origin, origin + recording.length), gaps))
        room.overlap += _length(watched) - _length(part for span in watched for part in without(span, taken))

        if recording.length:
            _count_people(room, recording, origin, excluded=union([*taken, *gaps]))
        bouts = [bout._replace(start=origin + bout.start, stop=origin + bout.stop) for bout in recording.bouts]
        new = sorted((bout for bout in bouts if not _is_repeat(bout, taken, counted)), key=lambda bout: bout.start)
        room.repeated += Counter(bout.label for bout in bouts) - Counter(bout.label for bout in new)
        _count_events(room, new, recording, origin)

        taken, counted = union([*taken, *watched]), counted + new
        yield from watched


def _is_repeat(bout: _Bout, taken: list[Ticks], counted: list[_Bout]) -> bool:
    """Tell whether an event lies wholly in time that has been counted, or is one that was counted as it began."""
    alike = SYMPTOMS if bout.label in SYMPTOMS else (bout.label,)
    return not any(without((bout.start, bout.stop), taken)) or any(
        other.label in alike and max(bout.start, other.start) - min(bout.stop, other.stop) <= SAME_EVENT
        for other in counted
    )


def _count_people(room: RoomCounts, recording: _Recording, origin: int, excluded: list[Ticks]) -> None:
    for start, stop, listened, _ in batched(recording.readable, 4, strict=True):
        for quarter, ticks in _by_quarter(without((origin + start, origin + stop), excluded)):
            room.quarters[quarter].readable += ticks
            room.quarters[quarter].listened += ticks * listened / 100
    for start, stop in batched(recording.unreadable, 2, strict=True):
        for quarter, ticks in _by_quarter(without((origin + start, origin + stop), excluded)):
            room.quarters[quarter].unreadable += ticks


def _count_events(room: RoomCounts, bouts: list[_Bout], recording: _Recording, origin: int) -> None:
    """Add events, which are in order. As at a site, one track adds only so many symptoms a day to the trend."""
    with_sound = defaultdict[int, list[Ticks]](list)
    for start, stop, listened, person in batched(recording.readable, 4, strict=True):
        if listened > 50:
            with_sound[person].append((origin + start, origin + stop))
    earlier = defaultdict[int, list[int]](list)  # the starts of each person's symptoms in the trend
    for bout in bouts:
        counts = room.quarters[bout.start // QUARTER]
        counts.events[bout.label] += 1
        if bout.person is None:
            counts.without_person[bout.label] += 1
        elif bout.label in SYMPTOMS:
            latest = earlier[bout.person][-TREND.daily_cap :]
            if sum(bout.start - start <= 24 * HOUR for start in latest) < TREND.daily_cap:
                earlier[bout.person].append(bout.start)
                listening = any(start < bout.stop and bout.start < stop for start, stop in with_sound[bout.person])
                counts.symptoms += 1
                counts.listened_symptoms += bout.heard or listening


def _ticks(start: float, end: float) -> Ticks:
    return round(start * FPS), round(end * FPS)


def _length(spans: Iterable[Ticks]) -> int:
    return sum(stop - start for start, stop in spans)


def _by_quarter(spans: Iterable[Ticks]) -> Iterator[tuple[int, int]]:
    return (part for span in spans for part in split(span, QUARTER))
