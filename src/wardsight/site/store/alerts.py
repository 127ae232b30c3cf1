"""Alerts. Each is announced when it is raised, repeated, acknowledged and resolved."""

import sqlite3
import time
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel

from wardsight.site.store.database import Db, moment

Kind = Literal["fall", "floor", "offline", "trend", "storage", "test"]
URGENT = ("fall", "floor")
"""These repeat, and stay on show until someone acknowledges them."""
LASTING = ("floor", "offline", "trend", "storage")
"""These tell of a condition, and are resolved when it ends."""

_UNANSWERED = f"acknowledged IS NULL AND kind IN {(*URGENT, 'test')}"
_STANDING = f"resolved IS NULL AND kind IN {LASTING}"
WAITING = f"acknowledged IS NULL AND kind IN {URGENT}"


class Cause(NamedTuple):
    kind: Kind
    camera: str | None = None
    zone: str | None = None


class Alert(BaseModel):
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
    now = time.time()
    [number] = _announced(
        db,
        "INSERT INTO alerts (kind, camera, zone, text, event, raised, announced) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (*cause, text, event, now, now),
    )
    return number


def standing(db: Db) -> dict[Cause, int]:
    """The conditions that have been raised and not resolved."""
    rows = db.execute(f"SELECT kind, camera, zone, id FROM alerts WHERE {_STANDING}")
    return {Cause(*row[:3]): row[3] for row in rows}


def rising_zones(db: Db) -> set[str | None]:
    return {cause.zone for cause in standing(db) if cause.kind == "trend"}


def resolve(db: Db, number: int) -> None:
    _announced(db, "UPDATE alerts SET resolved = ? WHERE id = ?", (time.time(), number))


def acknowledge(db: Db, number: int, user: str) -> None:
    update = "UPDATE alerts SET acknowledged = ?, acknowledged_by = ? WHERE id = ? AND acknowledged IS NULL"
    _announced(db, update, (time.time(), user, number))


def repeat_unanswered(db: Db, seconds: float) -> None:
    now = time.time()
    due = f"{WAITING} AND abs(? - announced) >= ?"
    _announced(db, f"UPDATE alerts SET announced = ?, repeats = repeats + 1 WHERE {due}", (now, now, seconds))


def alert_numbered(db: Db, number: int) -> Alert | None:
    return next(map(_alert, db.execute("SELECT * FROM alerts WHERE id = ?", (number,))), None)


def open_alerts(db: Db, limit: int = 100) -> list[Alert]:
    """The urgent ones that nobody has acknowledged come first."""
    both = f"SELECT * FROM alerts WHERE {_UNANSWERED} UNION SELECT * FROM alerts WHERE {_STANDING}"
    order = f"{WAITING} DESC, id DESC"
    return list(map(_alert, db.execute(f"SELECT * FROM ({both}) ORDER BY {order} LIMIT ?", (limit,))))


def latest_alerts(db: Db, limit: int, before: int) -> list[Alert]:
    return list(map(_alert, db.execute("SELECT * FROM alerts WHERE id < ? ORDER BY id DESC LIMIT ?", (before, limit))))


def _announced(db: Db, change: str, values: Iterable[object]) -> list[int]:
    changed = db.execute(f"{change} RETURNING id", tuple(values)).fetchall()
    db.executemany("INSERT INTO messages (alert) VALUES (?)", changed)
    return [number for [number] in changed]


def _alert(row: sqlite3.Row) -> Alert:
    times = {name: row[name] and moment(row[name]) for name in ("raised", "resolved", "acknowledged")}
    return Alert.model_validate(dict(row) | times)
