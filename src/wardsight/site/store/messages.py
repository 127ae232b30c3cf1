"""Messages are the numbered announcements that all outputs and the live stream read."""

import json
import sqlite3
import time
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

from wardsight.site.store.alerts import Alert, get_alert
from wardsight.site.store.database import MALFORMED, Db
from wardsight.site.store.events import StoredEvent, get_event

BATCH_SIZE = 100
LATE = 15.0
"""A message that is sent more than this many seconds after it was made says that it is late."""


class Priority(IntEnum):
    """A receiver gets the messages of each priority in order, and ahead of all those of a later priority."""

    URGENT = 0
    """A fall's event, a test, and an urgent alert that is new to someone."""
    ALERT = 1
    """All other news of alerts."""
    EVENT = 2


@dataclass(frozen=True)
class Message:
    """A Message announces an event or an alert.

    body: the event or alert as it stands when the message is read, which may be later than when it was made.
    created: when it was made, in seconds since 1970.
    recipients: the names of the receivers of people that it is for. Programs get every message.
    """

    id: int
    body: StoredEvent | Alert
    priority: Priority
    created: float
    recipients: tuple[str, ...] = ()

    @property
    def kind(self) -> Literal["event", "alert"]:
        """The kind says whether the body is an event or an alert."""
        return "alert" if isinstance(self.body, Alert) else "event"

    def to_json(self) -> dict[str, Any]:
        """Return the message as programs get it now."""
        late = time.time() - self.created > LATE
        return {"message": self.id, "type": self.kind, "late": late} | self.body.model_dump(mode="json")


Batch = dict[int, Message | None]
"""These are messages by their ids, in order, with None for one whose rows are malformed or damaged."""


def add_event_message(db: Db, number: int, event: int, priority: Priority, created: float) -> None:
    """Store the message that announces an event."""
    row = number, event, priority, created
    db.execute("INSERT INTO messages (id, event, priority, created) VALUES (?, ?, ?, ?)", row)


def add_alert_message(db: Db, message: Message) -> None:
    """Store a message whose alert is stored."""
    row = message.id, message.body.id, message.priority, message.created, json.dumps(message.recipients)
    db.execute("INSERT INTO messages (id, alert, priority, created, recipients) VALUES (?, ?, ?, ?, ?)", row)


def messages_after(db: Db, number: int, priority: Priority | None = None) -> Batch:
    """Return the next messages after the id `number`, of one priority or of all."""
    return _select(db, "id > ?" if priority is None else f"id > ? AND priority = {priority:d}", number)


def set_aside_after(db: Db, number: int, receiver: str) -> Batch:
    """Return the next messages after the id `number` that were set aside for a receiver."""
    return _select(db, "id IN (SELECT message FROM set_aside WHERE message > ? AND receiver = ?)", number, receiver)


def count_after(db: Db, number: int, priority: Priority) -> int:
    """Return how many messages of a priority come after the id `number`."""
    return db.execute("SELECT count(*) FROM messages WHERE priority = ? AND id > ?", (priority, number)).fetchone()[0]


def last_message(db: Db) -> int:
    """Return the id of the newest message, or 0 if there is none."""
    return db.execute("SELECT coalesce(max(id), 0) FROM messages").fetchone()[0]


def _select(db: Db, where: str, *values: object) -> Batch:
    db.execute("BEGIN")  # or a row that is erased meanwhile would look malformed
    try:
        rows = db.execute(f"SELECT * FROM messages WHERE {where} ORDER BY id LIMIT {BATCH_SIZE}", values).fetchall()
        return {row["id"]: _message_from_row(db, row) for row in rows}
    finally:
        db.rollback()


def _message_from_row(db: Db, row: sqlite3.Row) -> Message | None:
    try:
        body = get_event(db, row["event"]) if row["event"] else get_alert(db, row["alert"])
        recipients = tuple(json.loads(row["recipients"]))
        return Message(row["id"], body, Priority(row["priority"]), float(row["created"]), recipients) if body else None
    except sqlite3.OperationalError:
        raise
    except (*MALFORMED, sqlite3.DatabaseError):  # damage to one event must not hold up the alert behind it
        return None
