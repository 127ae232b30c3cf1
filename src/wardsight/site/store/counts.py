"""This module stores the time for which cameras were watched, and the time that people spent in each zone."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.site.store.database import HOUR, Db


@dataclass
class TimeCounts:
    """TimeCounts holds what one camera has counted since its counts were last stored.

    watched: the end of each unbroken stretch of watching, by its start.
    hours: (4,) seconds watched, person-seconds, readable person-seconds, and those of them in which the camera was
        listening, by zone and hour since 1970.
    stays: each person's zone, latest time, readable seconds and listened seconds, by their number.
    """

    camera: str
    watched: dict[float, float] = field(default_factory=dict)
    hours: defaultdict[tuple[str, int], Floats] = field(default_factory=lambda: defaultdict(lambda: np.zeros(4)))
    stays: dict[int, tuple[str, float, float, float]] = field(default_factory=dict)


def add_time_counts(db: Db, time_counts: TimeCounts) -> None:
    """Add one camera's counts to the stored totals. Time that is taken back is negative."""
    spans = [(time_counts.camera, *span) for span in time_counts.watched.items()]
    db.executemany("INSERT OR REPLACE INTO watched VALUES (?, ?, ?)", spans)
    db.executemany(
        "INSERT INTO hours (zone, hour, camera, watched, person_seconds, readable_seconds, listened_seconds)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET watched = max(watched + excluded.watched, 0),"
        " person_seconds = max(person_seconds + excluded.person_seconds, 0),"
        " readable_seconds = max(readable_seconds + excluded.readable_seconds, 0),"
        " listened_seconds = max(listened_seconds + excluded.listened_seconds, 0)",
        [(*key, time_counts.camera, *seconds.tolist()) for key, seconds in time_counts.hours.items()],
    )
    db.executemany(
        "INSERT INTO stays (camera, person, zone, end, readable_seconds, listened_seconds) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET zone = excluded.zone, end = excluded.end,"
        " readable_seconds = readable_seconds + excluded.readable_seconds,"
        " listened_seconds = listened_seconds + excluded.listened_seconds",
        [(time_counts.camera, person, *stay) for person, stay in time_counts.stays.items()],
    )


def hourly_counts(db: Db, zone: str, first: int, stop: int) -> Floats:
    """Return a zone's counts for the hours from `first` to before `stop`, counted since 1970.

    The result is (5, hours): the share of each hour that was watched, its readable person-hours, its coughs and
    sneezes, and the parts of those two in which a camera was listening. All are zero for an hour not watched.
    """
    rows = db.execute(
        f"SELECT hour - ?, max(watched) / {HOUR}, total(readable_seconds) / {HOUR}, total(symptoms),"
        f" total(listened_seconds) / {HOUR}, total(listened_symptoms) FROM hours"
        " WHERE zone = ? AND hour >= ? AND hour < ? GROUP BY hour",
        (first, zone, first, stop),
    )
    known = np.array(list(map(tuple, rows))).reshape(-1, 6)
    table = np.zeros((5, stop - first))
    table[:, known[:, 0].astype(int)] = known[:, 1:].T
    return table


def watched_since(db: Db, camera: str, since: float) -> list[tuple[float, float]]:
    """Return the start and end of each stretch in which a camera was watched, from the time `since` on."""
    query = "SELECT max(start, :since), end FROM watched WHERE camera = :camera AND end > :since ORDER BY start"
    return [(start, end) for start, end in db.execute(query, {"camera": camera, "since": since})]
