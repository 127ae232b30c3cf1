"""These queries sum up what the store holds of a period. Times are in seconds since 1970."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.records import Span
from wardsight.site.store.database import HOUR, Db
from wardsight.site.store.events import Selection


class SymptomCounts(NamedTuple):
    """These are a camera's counts for the trend. Each is (2,): while it was not listening, and while it was.

    days: the days on which people were seen.
    """

    person_hours: Floats
    symptoms: Floats
    days: Floats


def _distinct(table: str, column: str) -> str:
    """Return a query for the values of a column that leads an index. It steps from each to the next, with no scan."""
    return (
        f"WITH RECURSIVE found (name) AS (SELECT min({column}) FROM {table} UNION ALL"
        f" SELECT (SELECT min({column}) FROM {table} WHERE {column} > name) FROM found WHERE name IS NOT NULL)"
        " SELECT name FROM found WHERE name IS NOT NULL"
    )


def cameras_between(db: Db, since: float, until: float) -> list[str]:
    """Return the names of the cameras that were watched, or gave an event or an alert, in a period."""
    rows = db.execute(
        "SELECT camera FROM watched WHERE end > :since AND start < :until"
        " UNION SELECT camera FROM alerts WHERE camera IS NOT NULL AND raised >= :since AND raised < :until"
        f" UNION SELECT name FROM ({_distinct('events', 'camera')})"
        " WHERE EXISTS (SELECT 1 FROM events WHERE camera = name AND start >= :since AND start < :until)",
        {"since": since, "until": until},
    )
    return [name for [name] in rows]


def gaps(db: Db, camera: str, since: float, until: float) -> list[Span]:
    """Return the stretches of a period in which a camera was not watched, in order."""
    query = "SELECT start, end FROM watched WHERE camera = ? AND end > ? AND start < ? ORDER BY start"
    found, reached = [], since
    for start, end in db.execute(query, (camera, since, until)):
        if start > reached:
            found.append((reached, start))
        reached = max(reached, end)  # stretches overlap if the clock was set back
    return [*found, (reached, until)] if reached < until else found


def seconds_watched(unwatched: list[Span], since: float, until: float) -> float:
    """Return the seconds of a period that lie in none of a camera's gaps."""
    missed = math.fsum(max(min(end, until) - max(start, since), 0) for start, end in unwatched)
    return max(round(until - since - missed, 3), 0)


def event_counts(db: Db, selection: Selection, since: float, step: float) -> dict[str, list[tuple[int, int]]]:
    """Return the number and the count of each bin that holds selected events of one camera, by label.

    since, step: the start of the first bin, and the length of each.
    """
    clause, values = selection.clause()
    rows = db.execute(
        "SELECT label, CAST((start - ?) / ? AS INTEGER), count(*) FROM events INDEXED BY events_by_camera"
        f" WHERE {clause} GROUP BY 2, 1",
        (since, step, *values),
    )
    counts = defaultdict(list)
    for label, number, count in rows:
        counts[label].append((number, count))
    return dict(counts)


def rejected_alerts(db: Db, since: float, until: float) -> set[int]:
    """Return the ids of a period's alerts whose event a reviewer has dismissed or relabelled."""
    rows = db.execute(
        "SELECT a.id FROM alerts a CROSS JOIN events e ON e.id = event"
        " WHERE raised >= ? AND raised < ? AND reviewed_label != label",
        (since, until),
    )
    return {number for [number] in rows}


def symptom_counts(db: Db, since: float, until: float) -> dict[str, SymptomCounts]:
    """Return each camera's counts in the hours that begin within a period."""
    rows = db.execute(
        f"SELECT camera, total(readable_seconds - listened_seconds) / {HOUR}, total(listened_seconds) / {HOUR},"
        " total(symptoms - listened_symptoms), total(listened_symptoms),"
        " count(DISTINCT (hour - :first) / 24) FILTER (WHERE readable_seconds - listened_seconds > 0.01),"
        " count(DISTINCT (hour - :first) / 24) FILTER (WHERE listened_seconds > 0.01)"
        f" FROM hours WHERE zone IN ({_distinct('hours', 'zone')}) AND hour >= :first AND hour < :stop"
        " AND (readable_seconds > 0 OR symptoms > 0) GROUP BY camera",
        {"first": math.ceil(since / HOUR), "stop": math.ceil(until / HOUR)},
    )
    return {camera: SymptomCounts(*np.reshape(counts, (3, 2)).clip(0)) for camera, *counts in rows}
