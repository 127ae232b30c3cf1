"""This module stores alerts, and finds them again. `AlertManager` decides what becomes of each."""

import json
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, computed_field

from wardsight.site.config_types import AlertKind, TypedKind
from wardsight.site.store.database import Db, records, utc_datetime, where_given
from wardsight.site.store.events import UtcDatetime

Outcome = Literal["hurt", "not hurt", "no fall"]
"""The first two say that someone really fell."""
FALLS = ("fall", "floor")
"""These tell that someone is down, and come before all others."""
URGENT = (*FALLS, "bed_exit")
"""These repeat until someone acknowledges them."""
NEED_ANSWERS = (*URGENT, "notice", "test")
"""These stay open until someone acknowledges them."""
CONDITIONS = ("floor", "offline", "trend", "storage", "fault")
"""These tell of a condition, and stay open until it ends."""

WAITING = f"acknowledged IS NULL AND kind IN {URGENT}"
"""This SQL condition selects the urgent alerts that nobody has acknowledged."""
OPEN = f"(acknowledged IS NULL AND kind IN {NEED_ANSWERS} OR resolved IS NULL AND kind IN {CONDITIONS})"
"""This SQL condition selects the alerts for which `Alert.is_open` holds."""

_TIMES = ("raised", "announced", "resolved", "acknowledged")


class Cause(NamedTuple):
    """A Cause says what an alert is about, and where. A condition has one active alert for each cause.

    subject: the part of the site that a fault or a notice is about.
    """

    kind: AlertKind
    camera: str | None = None
    zone: str | None = None
    subject: str | None = None


class Alert(BaseModel):
    """An alert is something that a person should know of.

    event: the id of the event that raised it, if any.
    repeats: how often it was announced again for want of an answer.
    told: the names of the receivers of people to which it has been addressed.
    resolved: when its condition ended.
    outcome_by: who last gave its outcome or note.
    """

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)
    id: int
    kind: AlertKind
    camera: str | None
    zone: str | None
    subject: str | None = Field(default=None, exclude=True)
    text: str
    event: int | None = None
    raised: datetime
    announced: datetime = Field(exclude=True)
    repeats: int = 0
    told: tuple[str, ...] = ()
    resolved: datetime | None = None
    acknowledged: datetime | None = None
    acknowledged_by: str | None = None
    outcome: Outcome | None = None
    outcome_by: str | None = None
    note: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def answer_seconds(self) -> float | None:
        """The time from its raising to its acknowledgement."""
        return round((self.acknowledged - self.raised).total_seconds(), 1) if self.acknowledged else None

    @property
    def cause(self) -> Cause:
        """What it is about, and where."""
        return Cause(self.kind, self.camera, self.zone, self.subject)

    @property
    def is_waiting(self) -> bool:
        """It is urgent, and nobody has acknowledged it."""
        return self.kind in URGENT and not self.acknowledged

    @property
    def is_active(self) -> bool:
        """It tells of a condition that still holds."""
        return self.kind in CONDITIONS and not self.resolved

    @property
    def is_open(self) -> bool:
        """It still needs an answer, or its condition still holds."""
        return self.is_active or (self.kind in NEED_ANSWERS and not self.acknowledged)


class AlertSelection(BaseModel):
    """A selection filters alerts. A time with no offset is UTC."""

    model_config = ConfigDict(extra="forbid")
    kind: TypedKind | None = None
    camera: str | None = None
    zone: str | None = None
    urgent: bool | None = Field(default=None, description="Whether it is a fall, someone on the floor or a bed exit.")
    answered: bool | None = None
    outcome: Literal[Outcome, "none"] | None = None
    since: UtcDatetime | None = None
    until: UtcDatetime | None = None

    def clause(self) -> tuple[str, list[object]]:
        """Return the SQL condition for these filters, and the values of its parameters."""
        given = {
            "kind = ?": self.kind,
            "camera = ?": self.camera,
            "zone = ?": self.zone,
            f"(kind IN {URGENT}) = ?": self.urgent,
            "(acknowledged IS NOT NULL) = ?": self.answered,
            "coalesce(outcome, 'none') = ?": self.outcome,
            "raised >= ?": self.since and self.since.timestamp(),
            "raised < ?": self.until and self.until.timestamp(),
        }
        return where_given(given)


def save_alert(db: Db, alert: Alert) -> None:
    """Store an alert as it now stands. It is kept even if its event is not."""
    row: dict[str, Any] = dict(alert) | {"told": json.dumps(alert.told)}
    row |= {name: row[name] and row[name].timestamp() for name in _TIMES}
    values = ", ".join("(SELECT id FROM events WHERE id = :event)" if name == "event" else f":{name}" for name in row)
    changes = ", ".join(f"{name} = excluded.{name}" for name in row if name != "id")
    db.execute(f"INSERT INTO alerts ({', '.join(row)}) VALUES ({values}) ON CONFLICT DO UPDATE SET {changes}", row)


def get_alert(db: Db, number: int) -> Alert | None:
    """Return the alert with this id, or None."""
    return next(records(db.execute("SELECT * FROM alerts WHERE id = ?", (number,)).fetchall(), _alert_from_row), None)


def open_alerts(db: Db) -> dict[int, Alert | None]:
    """Return the open alerts by their ids, with None for one whose row is malformed.

    No index is used, since a damaged one could hide an alert.
    """
    rows = db.execute(f"SELECT * FROM alerts NOT INDEXED WHERE {OPEN}").fetchall()
    return dict.fromkeys(row["id"] for row in rows) | {alert.id: alert for alert in records(rows, _alert_from_row)}


def answer_times(db: Db, since: float) -> dict[int, float]:
    """Return when each urgent alert was acknowledged, by its id, from the time `since` on."""
    query = f"SELECT id, acknowledged + 0 FROM alerts WHERE kind IN {URGENT} AND acknowledged + 0 >= ?"
    return dict(db.execute(query, (since,)).fetchall())


def is_rising(db: Db, zone: str) -> bool:
    """Return whether a zone has an active alert of rising coughs and sneezes."""
    query = "SELECT 1 FROM alerts WHERE resolved IS NULL AND kind = 'trend' AND zone = ?"
    return bool(db.execute(query, (zone,)).fetchall())


def latest_alerts(db: Db, selection: AlertSelection, limit: int, before: int = 2**63 - 1) -> list[Alert]:
    """Return up to `limit` of the selected alerts with an id below `before`, the newest first."""
    clause, values = selection.clause()
    rows = db.execute(
        f"SELECT * FROM alerts WHERE {clause} AND id < ? ORDER BY id DESC LIMIT ?", (*values, before, limit)
    )
    return list(records(rows, _alert_from_row))


def all_alerts(db: Db, selection: AlertSelection) -> Iterator[Alert]:
    """Return an iterator over all selected alerts, the oldest first."""
    clause, values = selection.clause()
    return records(db.execute(f"SELECT * FROM alerts WHERE {clause} ORDER BY id", values), _alert_from_row)


def _alert_from_row(row: sqlite3.Row) -> Alert:
    times = {name: row[name] and utc_datetime(row[name]) for name in _TIMES}
    return Alert.model_validate(dict(row) | times | {"told": json.loads(row["told"])})
