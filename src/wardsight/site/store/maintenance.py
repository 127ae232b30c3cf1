"""This module erases from the store: what retention no longer allows, and what someone asks to have erased."""

import math
import time

from wardsight.core.errors import InputError, listed
from wardsight.site.config import Retention
from wardsight.site.store import alerts, clock
from wardsight.site.store.database import DAY, HOUR, Database
from wardsight.symptoms.trend import SETTINGS as TREND

BATCH_SIZE = 2000
"""One transaction erases at most this many rows, so that a new fall never waits long for the database."""
AUDIT_DAYS = 400
"""The audit log is kept for at least this many days."""
_OF_CAMERA = "coalesce(camera = ?, ? IS NULL)"


def expire(database: Database, retention: Retention, now: float) -> None:
    """Delete all that is older than the retention allows. Hourly counts stay for as long as the trend needs them.

    now: the time that `clock.note_time` has just been given.
    """
    count_days = max(retention.event_days, TREND.total_hours * HOUR / DAY + 1)
    kept_days = retention.snippet_days, retention.event_days, count_days, max(AUDIT_DAYS, retention.event_days), 1
    with database.writing() as db:
        snippets, events, counts, audit, keys = (clock.surely_older(db, now, days * DAY) for days in kept_days)
        db.execute("DELETE FROM keys WHERE expires < ?", (keys,))
        db.execute("DELETE FROM audit WHERE time < ?", (audit,))
        db.execute("DELETE FROM watched WHERE end < ?", (counts,))
        db.execute(f"DELETE FROM hours WHERE hour * {HOUR} < ?", (counts,))
    _delete(database, "snippets", "start < ?", [snippets])
    _erase_people(database, None, -math.inf, events)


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
    """Delete the events, alerts and stays in this time, and return the count of events.

    An open alert is kept, and so is its event.
    """
    values: list[float | str | None] = [camera, camera, since, until]
    not_alerting = f"NOT EXISTS (SELECT 1 FROM alerts WHERE event = events.id AND {alerts.OPEN})"
    count = _delete(database, "events", f"{_OF_CAMERA} AND start >= ? AND start < ? AND {not_alerting}", values)
    _delete(database, "alerts", f"{_OF_CAMERA} AND raised >= ? AND raised < ? AND NOT {alerts.OPEN}", values)
    with database.writing() as db:
        db.execute(f"DELETE FROM stays WHERE {_OF_CAMERA} AND end >= ? AND end - readable_seconds < ?", values)
    database.empty_log()
    return count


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
        time.sleep(0.1)  # the lock has no queue: a writer who waits must find the lock free
