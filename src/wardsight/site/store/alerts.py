"""This module stores alerts. Each is announced when it is raised, repeated, acknowledged and resolved."""

import sqlite3
import time
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel

from wardsight.site.store.database import Db, utc_datetime

Kind = Literal["fall", "floor", "bed_exit", "offline", "trend", "storage", "test"]
FALLS = ("fall", "floor")
"""These tell that someone is down, and come before all others."""
URGENT = (*FALLS, "bed_exit")
"""These repeat, and stay on show until someone acknowledges them."""
CONDITIONS = ("floor", "offline", "trend", "storage")
"""These tell of a condition, and are resolved when it ends."""

_UNANSWERED = f"acknowledged IS NULL AND kind IN {(*URGENT, 'test')}"
_ACTIVE = f"resolved IS NULL AND kind IN {CONDITIONS}"
WAITING = f"acknowledged IS NULL AND kind IN {URGENT}"
"""This SQL condition selects the urgent alerts that nobody has acknowledged."""


class Cause(NamedTuple):
    """A Cause says what an alert is about, and where. A condition has one active alert for each cause."""

    kind: Kind
    camera: str | None = None
    zone: str | None = None


class Alert(BaseModel):
    """An alert is something that a person should know of.

    event: the id of the event that raised it, if any.
    repeats: how often it was announced again for want of an answer.
    resolved: when its condition ended.
    """

    id: int
    kind: Kind
    camera: str | None
    zone: str | None
    text: str
    event: int | None
    raised: datetime
    repeats: int
    resolved: datetime | None
    acknowledged: datetime | None
    acknowledged_by: str | None


def raise_alert(db: Db, cause: Cause, text: str, event: int | None = None) -> int:
    """Store and announce a new alert, and return its id.

    event: the id of the event that raised it, if any.
    """
    now = time.time()
    [number] = _change_and_announce(
        db,
        "INSERT INTO alerts (kind, camera, zone, text, event, raised, announced) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (*cause, text, event, now, now),
    )
    return number


def active_conditions(db: Db) -> dict[Cause, int]:
    """Return the id of each condition's alert that has been raised and not resolved, by its cause."""
    rows = db.execute(f"SELECT kind, camera, zone, id FROM alerts WHERE {_ACTIVE}")
    return {Cause(*row[:3]): row[3] for row in rows}


def rising_zones(db: Db) -> set[str | None]:
    """Return the zones that have an active alert of rising coughs and sneezes."""
    return {cause.zone for cause in active_conditions(db) if cause.kind == "trend"}


def unanswered_bed_exits(db: Db) -> set[str]:
    """Return the zones that have a bed exit which nobody has acknowledged."""
    return {zone for [zone] in db.execute("SELECT zone FROM alerts WHERE acknowledged IS NULL AND kind = 'bed_exit'")}


def resolve(db: Db, number: int) -> None:
    """Record and announce that an alert's condition has ended."""
    _change_and_announce(db, "UPDATE alerts SET resolved = ? WHERE id = ?", (time.time(), number))


def acknowledge(db: Db, number: int, user: str) -> None:
    """Record and announce that a user has answered an alert. Only the first answer counts."""
    update = "UPDATE alerts SET acknowledged = ?, acknowledged_by = ? WHERE id = ? AND acknowledged IS NULL"
    _change_and_announce(db, update, (time.time(), user, number))


def repeat_unanswered(db: Db, seconds: float) -> None:
    """Announce again each unanswered urgent alert that was last announced at least `seconds` ago."""
    now = time.time()
    due = f"{WAITING} AND abs(? - announced) >= ?"
    _change_and_announce(db, f"UPDATE alerts SET announced = ?, repeats = repeats + 1 WHERE {due}", (now, now, seconds))


def get_alert(db: Db, number: int) -> Alert | None:
    """Return the alert with this id, or None."""
    return next(map(_alert_from_row, db.execute("SELECT * FROM alerts WHERE id = ?", (number,))), None)


def open_alerts(db: Db, limit: int = 100) -> list[Alert]:
    """Return the unanswered alerts and active conditions: unanswered falls first, then bed exits, then the newest."""
    both = f"SELECT * FROM alerts WHERE {_UNANSWERED} UNION SELECT * FROM alerts WHERE {_ACTIVE}"
    order = f"{WAITING} AND kind IN {FALLS} DESC, {WAITING} DESC, id DESC"
    return list(map(_alert_from_row, db.execute(f"SELECT * FROM ({both}) ORDER BY {order} LIMIT ?", (limit,))))


def latest_alerts(db: Db, limit: int, before: int) -> list[Alert]:
    """Return up to `limit` alerts with an id below `before`, the newest first."""
    return list(
        map(_alert_from_row, db.execute("SELECT * FROM alerts WHERE id < ? ORDER BY id DESC LIMIT ?", (before, limit)))
    )


def _change_and_announce(db: Db, change: str, values: Iterable[object]) -> list[int]:
    """Run an SQL statement on alerts, add a message for each that it changes, and return their ids."""
    changed = db.execute(f"{change} RETURNING id", tuple(values)).fetchall()
    db.executemany("INSERT INTO messages (alert) VALUES (?)", changed)
    return [number for [number] in changed]


def _alert_from_row(row: sqlite3.Row) -> Alert:
    times = {name: row[name] and utc_datetime(row[name]) for name in ("raised", "resolved", "acknowledged")}
    return Alert.model_validate(dict(row) | times)
