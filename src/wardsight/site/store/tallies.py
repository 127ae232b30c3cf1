"""Time watched, person-time, and the state of rooms and zones that must outlive a restart."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wardsight.actions.activity import Activity
from wardsight.core.arrays import Floats
from wardsight.site.store.database import HOUR, Db


@dataclass
class Tally:
    """Of one camera, since the last was stored.

    watched: the end of each unbroken stretch, by its start.
    hours: seconds watched, of people and of readable people, by zone and hour.
    stays: each person's zone, latest time and readable seconds.
    """

    camera: str
    watched: dict[float, float] = field(default_factory=dict)
    hours: defaultdict[tuple[str, int], Floats] = field(default_factory=lambda: defaultdict(lambda: np.zeros(3)))
    stays: dict[int, tuple[str, float, float]] = field(default_factory=dict)


def add_tally(db: Db, tally: Tally) -> None:
    spans = [(tally.camera, *span) for span in tally.watched.items()]
    db.executemany("INSERT OR REPLACE INTO watched VALUES (?, ?, ?)", spans)
    db.executemany(
        "INSERT INTO hours VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET watched = watched + excluded.watched,"
        " person_seconds = person_seconds + excluded.person_seconds,"
        " readable_seconds = readable_seconds + excluded.readable_seconds",
        [(*key, tally.camera, *seconds.tolist()) for key, seconds in tally.hours.items()],
    )
    db.executemany(
        "INSERT INTO stays (camera, person, zone, end, readable_seconds) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET zone = excluded.zone, end = excluded.end,"
        " readable_seconds = readable_seconds + excluded.readable_seconds",
        [(tally.camera, person, *stay) for person, stay in tally.stays.items()],
    )


def hours_of(db: Db, zone: str, first: int, stop: int) -> Floats:
    """(3, hours): the share of each that was watched, its readable person-hours, and its coughs and sneezes."""
    rows = db.execute(
        f"SELECT hour - ?, max(watched) / {HOUR}, total(readable_seconds) / {HOUR}, total(symptoms) FROM hours"
        " WHERE zone = ? AND hour >= ? AND hour < ? GROUP BY hour",
        (first, zone, first, stop),
    )
    known, table = np.array(list(map(tuple, rows))).reshape(-1, 4), np.zeros((3, stop - first))
    table[:, known[:, 0].astype(int)] = known[:, 1:].T
    return table


def watched_since(db: Db, camera: str, since: float) -> list[tuple[float, float]]:
    query = "SELECT max(start, :since), end FROM watched WHERE camera = :camera AND end > :since ORDER BY start"
    return [(start, end) for start, end in db.execute(query, {"camera": camera, "since": since})]


def keep_room(db: Db, camera: str, people: Sequence[Floats], down: Sequence[Floats], numbered: int) -> None:
    boxes = (json.dumps([box.tolist() for box in each]) for each in (people, down))
    db.execute("INSERT OR REPLACE INTO rooms VALUES (?, ?, ?, ?)", (camera, *boxes, numbered))


def room_of(db: Db, camera: str) -> tuple[list[Floats], list[Floats], int]:
    """As `keep_room` last had it, but that the number is above those of all stored events."""
    row = db.execute("SELECT people, down, numbered FROM rooms WHERE camera = ?", (camera,)).fetchone()
    people, down = ([np.array(box) for box in json.loads(row[place])] if row else [] for place in (0, 1))
    [[highest]] = db.execute("SELECT coalesce(max(person), 0) FROM events WHERE camera = ?", (camera,))
    return people, down, max(row[2] if row else 0, highest)


def soil(db: Db, zone: str, activity: Activity, time: float) -> None:
    db.execute("INSERT OR REPLACE INTO soiled VALUES (?, ?, ?, ?)", (zone, activity.label, activity.confidence, time))


def soiled_zones(db: Db) -> dict[str, list[Activity]]:
    found = defaultdict(list)
    for zone, label, confidence, _ in db.execute("SELECT * FROM soiled ORDER BY time"):
        found[zone].append(Activity(label, confidence))
    return found


def cleaned(db: Db, zone: str, began: float) -> None:
    """What happened after the cleaning began still counts."""
    db.execute("DELETE FROM soiled WHERE zone = ? AND time <= ?", (zone, began))
