"""The ordered announcements that MQTT, webhooks and the live stream all read, and how far each receiver has come."""

from dataclasses import dataclass
from typing import Any, Literal

from wardsight.site.store.alerts import Alert, alert_numbered
from wardsight.site.store.database import Db
from wardsight.site.store.events import StoredEvent, event_numbered

AT_ONCE = 100


@dataclass(frozen=True)
class Message:
    """body: as it stands now, which may be later than the message."""

    id: int
    body: StoredEvent | Alert

    @property
    def kind(self) -> Literal["event", "alert"]:
        return "alert" if isinstance(self.body, Alert) else "event"

    def to_json(self) -> dict[str, Any]:
        return {"message": self.id, "type": self.kind} | self.body.model_dump(mode="json")


def messages_after(db: Db, number: int) -> list[Message]:
    rows = db.execute("SELECT * FROM messages WHERE id > ? ORDER BY id LIMIT ?", (number, AT_ONCE)).fetchall()
    bodies = (event_numbered(db, event) if event else alert_numbered(db, alert) for _, event, alert in rows)
    return [Message(row["id"], body) for row, body in zip(rows, bodies, strict=True) if body]


def last_message(db: Db) -> int:
    return db.execute("SELECT coalesce(max(id), 0) FROM messages").fetchone()[0]


def enrol(db: Db, receiver: str) -> int:
    """The last message that it has had. A new receiver starts from now."""
    db.execute("INSERT OR IGNORE INTO receivers VALUES (?, ?)", (receiver, last_message(db)))
    return db.execute("SELECT delivered FROM receivers WHERE name = ?", (receiver,)).fetchone()[0]


def delivered(db: Db, receiver: str, number: int) -> None:
    db.execute("UPDATE receivers SET delivered = ? WHERE name = ?", (number, receiver))
