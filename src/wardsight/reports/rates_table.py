"""This module writes `rates.csv`, which has a row for each room, hour and label."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wardsight.core.files import atomic_write
from wardsight.core.frame import FPS
from wardsight.reports.tables import csv_lines
from wardsight.symptoms.rates import Rate, RoomRates

NAME = "rates.csv"
_COLUMNS = (
    "room", "day", "hour", "label", "events", "events_without_person", "rate", "rate_low", "rate_high",
    "watched_seconds", "readable_person_seconds", "unreadable_person_seconds", "listened_person_seconds", "cameras",
)  # fmt: skip


def write_rates(folder: Path, rooms: Mapping[str, RoomRates], labels: Sequence[str]) -> None:
    """Write the table. What is not known is an empty cell, and never a zero."""
    with atomic_write(folder / NAME) as path, path.open("w", encoding="utf-8", newline="") as sheet:
        sheet.writelines(csv_lines(_rows(rooms, labels)))


def _rows(rooms: Mapping[str, RoomRates], labels: Sequence[str]) -> Iterator[Sequence[object]]:
    yield _COLUMNS
    for name, room in rooms.items():
        for hour, counts in room.hours.items():
            place = name, hour.date().isoformat(), hour.isoformat()
            in_view = (counts.readable, counts.unreadable, counts.listened)
            times = [counts.watched / FPS, *(round(ticks) / FPS if counts.watched else None for ticks in in_view)]
            for label in labels:
                rate = Rate.of(counts, [label])
                figures = (each and round(each, 4) for each in (rate.value, rate.low, rate.high))
                yield *place, label, rate.events, rate.without_person, *figures, *times, len(counts.cameras)
