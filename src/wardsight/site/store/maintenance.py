"""This module maintains the store: it applies retention, erases on request, backs up and exports."""

import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from wardsight.core.errors import InputError, listed
from wardsight.core.files import atomic_write
from wardsight.reports.tables import csv_lines
from wardsight.site.config import Retention
from wardsight.site.store import alerts
from wardsight.site.store.database import DAY, HOUR, Database
from wardsight.site.store.events import Selection, all_events
from wardsight.symptoms.trend import SETTINGS as TREND

BATCH_SIZE = 2000
"""One transaction erases at most this many rows, so that a new fall never waits long for the database."""
AUDIT_DAYS = 400
"""The audit log is kept for at least this many days."""
_OF_CAMERA = "coalesce(camera = ?, ? IS NULL)"


def expire(database: Database, retention: Retention) -> None:
    """Delete all that is older than the retention allows. Hourly counts stay for as long as the trend needs them."""
    now = time.time()
    counts_from = now - max(retention.event_days * DAY, TREND.total_hours * HOUR + DAY)
    _delete(database, "snippets", "start < ?", [now - retention.snippet_days * DAY])
    with database.writing() as db:
        db.execute("DELETE FROM keys WHERE expires < ?", (now,))
        db.execute("DELETE FROM audit WHERE time < ?", (now - max(AUDIT_DAYS, retention.event_days) * DAY,))
        db.execute("DELETE FROM watched WHERE end < ?", (counts_from,))
        db.execute(f"DELETE FROM hours WHERE hour * {HOUR} < ?", (counts_from,))
    _erase_people(database, None, -math.inf, now - retention.event_days * DAY)


def erase(database: Database, camera: str | None, since: float, until: float) -> int:
    """Erase all that tells of people from `since` to before `until`, and return how many events that was.

    Counts are kept by the hour, so those of every hour that this time touches are erased too.

    camera: the name of one camera, or None for all.
    """
    if since >= until:
        raise InputError("--since must be earlier than --until")
    with database.writing() as db:
        known = [name for [name] in db.execute("SELECT camera FROM rooms UNION SELECT DISTINCT camera FROM events")]
        if camera is not None and camera not in known:
            raise InputError(f"{camera}: no such camera; the store knows {listed(known)}")
        values: list[float | str | None] = [camera, camera, since, until]
        within = f"{alerts.WAITING} AND {_OF_CAMERA} AND raised >= ? AND raised < ?"
        if waiting := db.execute(f"SELECT id, text FROM alerts WHERE {within}", values).fetchone():
            raise InputError(f"alert {waiting[0]} ({waiting[1]}) would go unanswered; acknowledge it first")
        touched = f"{_OF_CAMERA} AND ({{0}} + 1) * {HOUR} > ? AND {{0}} * {HOUR} < ?"
        hour = f"CAST(start / {HOUR} AS INTEGER)"  # a later review must not take from a count that has gone
        db.execute(f"UPDATE events SET counted = 0 WHERE counted AND {touched.format(hour)}", values)
        db.execute(f"DELETE FROM hours WHERE {touched.format('hour')}", values)
    return _erase_people(database, camera, since, until)


def _erase_people(database: Database, camera: str | None, since: float, until: float) -> int:
    """Delete the events, alerts and stays in this time, and return the count of events."""
    values: list[float | str | None] = [camera, camera, since, until]
    count = _delete(database, "events", f"{_OF_CAMERA} AND start >= ? AND start < ?", values)
    _delete(database, "alerts", f"{_OF_CAMERA} AND raised >= ? AND raised < ?", values)
    with database.writing() as db:
        db.execute(f"DELETE FROM stays WHERE {_OF_CAMERA} AND end >= ? AND end - readable_seconds < ?", values)
    empty_write_ahead_log(database)
    return count


def empty_write_ahead_log(database: Database) -> None:
    """Empty the write-ahead log, where deleted rows linger after the database has overwritten them."""
    with closing(sqlite3.connect(database.path, timeout=0.5)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _delete(database: Database, table: str, where: str, values: list[float | str | None]) -> int:
    """Delete the matching rows in batches, and return their count."""
    total = 0
    chosen = f"SELECT rowid FROM {table} WHERE {where} LIMIT {BATCH_SIZE}"
    while True:
        with database.writing() as db:
            count = db.execute(f"DELETE FROM {table} WHERE rowid IN ({chosen})", values).rowcount
        total += count
        if count < BATCH_SIZE:
            return total
        time.sleep(0.1)  # SQLite has no queue for writers: one who waits must find the lock free


def back_up(database: Database, path: Path) -> None:
    """Write a whole and consistent copy of the database to `path`. The site may be running meanwhile."""
    with atomic_write(path) as scratch, database.reading() as db:
        scratch.touch(0o600)
        db.execute("VACUUM INTO ?", (str(scratch),))
        with closing(sqlite3.connect(scratch)) as copy, copy:
            copy.execute("INSERT INTO copied VALUES (?)", (time.time(),))


def events_csv(database: Database, selection: Selection) -> Iterator[str]:
    """Yield the lines of a CSV file of the selected events, the header first."""
    columns = (
        "id",
        "source",
        "zone",
        "person",
        "label",
        "start_utc",
        "end_utc",
        "confidence",
        "review",
        "reviewed_label",
    )
    with database.reading() as db:
        records = (event.model_dump(mode="json") for event in all_events(db, selection))
        rows = ([*(record[name] for name in columns), *record["box"]] for record in records)
        yield from csv_lines(chain([[*columns, "x1", "y1", "x2", "y2"]], rows))
