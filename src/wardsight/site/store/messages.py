"""Messages are the ordered announcements that MQTT, webhooks and the live stream all read.

The store also keeps how far each receiver has come.
"""

from dataclasses import dataclass
from typing import Any, Literal

from wardsight.site.store.alerts import Alert, get_alert
from wardsight.site.store.database import Db
from wardsight.site.store.events import StoredEvent, get_event

BATCH_SIZE = 100


@dataclass(frozen=True)
class Message:
    """A Message announces an event or an alert.

    body: the event or alert as it stands when the message is read, which may be later than when it was added.
    """

    id: int
    body: StoredEvent | Alert

    @property
    def kind(self) -> Literal["event", "alert"]:
        """The kind says whether the body is an event or an alert."""
        return "alert" if isinstance(self.body, Alert) else "event"

    def to_json(self) -> dict[str, Any]:
        """Return the message as receivers get it."""
        return {"message": self.id, "type": self.kind} | self.body.model_dump(mode="json")


def messages_after(db: Db, number: int) -> list[Message]:
    """Return the next batch of messages after the id `number`, in order."""
    rows = db.execute("SELECT * FROM messages WHERE id > ? ORDER BY id LIMIT ?", (number, BATCH_SIZE)).fetchall()
    bodies = (get_event(db, event) if event else get_alert(db, alert) for _, event, alert in rows)
    return [Message(row["id"], body) for row, body in zip(rows, bodies, strict=True) if body]


def last_message(db: Db) -> int:
    """Return the id of the newest message, or 0 if there is none."""
    return db.execute("SELECT coalesce(max(id), 0) FROM messages").fetchone()[0]


def register_receiver(db: Db, receiver: str) -> int:
    """Return the id of the last message that a receiver has had. A new one starts at the newest."""
    db.execute("INSERT OR IGNORE INTO receivers VALUES (?, ?)", (receiver, last_message(db)))
    return db.execute("SELECT delivered FROM receivers WHERE name = ?", (receiver,)).fetchone()[0]


def mark_delivered(db: Db, receiver: str, number: int) -> None:
    """Record that a receiver has had all messages up to the id `number`."""
    db.execute("UPDATE receivers SET delivered = ? WHERE name = ?", (number, receiver))
