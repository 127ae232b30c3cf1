"""This module stores how far each receiver has come, which alerts it took, and what was set aside for it."""

import time
from collections.abc import Mapping

from wardsight.site.store.database import Db
from wardsight.site.store.messages import Priority


def load_cursors(db: Db, receiver: str) -> dict[Priority, int]:
    """Return the id up to which a receiver has had all messages of each priority. A new receiver has none."""
    rows = db.execute("SELECT priority, message FROM cursors WHERE receiver = ?", (receiver,))
    return {Priority(priority): message for priority, message in rows}


def save_cursors(db: Db, receiver: str, cursors: Mapping[Priority, int]) -> None:
    """Store what `load_cursors` returns."""
    db.executemany("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", [(receiver, *each) for each in cursors.items()])


def set_aside(db: Db, receiver: str, message: int) -> None:
    """Record that a message could not be given to a receiver, and is passed over."""
    db.execute("INSERT OR IGNORE INTO set_aside SELECT id, ? FROM messages WHERE id = ?", (receiver, message))


def take_back(db: Db, receiver: str, message: int) -> None:
    """Record that a message that was set aside has now been delivered."""
    db.execute("DELETE FROM set_aside WHERE (message, receiver) = (?, ?)", (message, receiver))


def count_set_aside(db: Db, receiver: str) -> int:
    """Return how many messages are set aside for a receiver."""
    return db.execute("SELECT count(*) FROM set_aside WHERE receiver = ?", (receiver,)).fetchone()[0]


def add_receipt(db: Db, receiver: str, alert: int, refusal: str | None) -> None:
    """Record that a receiver has taken an alert, or why it refused it. The first time that it took it stands."""
    db.execute(
        "INSERT INTO receipts SELECT id, ?, ?, ? FROM alerts WHERE id = ?"
        " ON CONFLICT DO UPDATE SET time = excluded.time, refusal = excluded.refusal WHERE refusal IS NOT NULL",
        (receiver, time.time(), refusal, alert),
    )


def receipts(db: Db, alert: int) -> dict[str, tuple[float, str | None]]:
    """Return the time and any refusal of each receiver that has had an alert."""
    rows = db.execute("SELECT receiver, time, refusal FROM receipts WHERE alert = ?", (alert,))
    return {receiver: (when, refusal) for receiver, when, refusal in rows}
