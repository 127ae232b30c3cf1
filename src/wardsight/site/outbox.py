"""The outbox numbers each message and has it stored. An alert that the store is slow to take is served from memory."""

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from wardsight.site.store import alerts, messages
from wardsight.site.store.alerts import Alert
from wardsight.site.store.database import Db, last_id
from wardsight.site.store.messages import Message, Priority
from wardsight.site.store.writer import StoreWriter

GRACE = 0.5
"""An alert waits this many seconds to be stored before it is announced without that."""
RESTART_GAP = 100_000
"""A new run skips at least this many message numbers, since the last may have sent some that it never stored."""


class News(NamedTuple):
    """These counts rise whenever there are new messages to read: of any priority, and of the first two."""

    any: int = 0
    pressing: int = 0


class Outbox:
    """An Outbox takes messages from any thread, and tells the outputs of them.

    Each run numbers its messages from the time in milliseconds, or from beyond the last stored one if that is higher.
    So no number comes twice, even if the store is lost or an old copy is put back.

    last_number: that of the newest message.
    """

    def __init__(self, writer: StoreWriter) -> None:
        self.writer = writer
        with writer.database.reading() as db:
            self.last_number = max(last_id(db, "messages") + RESTART_GAP, time.time_ns() // 10**6)
            self._event_ids = itertools.count(last_id(db, "events") + 1)
        self.news = News()
        self._news_arrived = threading.Condition()
        self._unstored: dict[int, tuple[float, Message]] = {}  # each with when it was made, on the monotonic clock
        self._unstored_alerts: dict[int, Alert] = {}
        self._released = 0  # unstored messages up to this number may be sent

    def post_event(self, store: Callable[[Db, int], object], priority: Priority) -> int:
        """Have an event stored and then announced, and return its id. store: writes it under that id."""
        with self.writer.lock:
            self.last_number += 1
            number, event, created = self.last_number, next(self._event_ids), time.time()

            def change(db: Db) -> None:
                store(db, event)
                messages.add_event_message(db, number, event, priority, created)

            self.writer.put(change, essential=priority == Priority.URGENT, stored=partial(self._announce, priority))
        return event

    def post_alert(self, alert: Alert, priority: Priority, recipients: Sequence[str]) -> None:
        """Have an alert stored as it now stands, and announced."""
        with self.writer.lock:
            self.last_number += 1
            message = Message(self.last_number, alert, priority, time.time(), tuple(recipients))
            self._unstored[message.id] = time.monotonic(), message
            self._unstored_alerts[alert.id] = alert

            def change(db: Db) -> None:
                alerts.save_alert(db, alert)
                messages.add_alert_message(db, message)

            self.writer.put(change, essential=True, stored=partial(self._on_stored, message))

    def release_overdue(self, grace: float = GRACE) -> None:
        """Let the outputs have the alerts that have waited for the store for over `grace` seconds."""
        with self.writer.lock:
            made_before = time.monotonic() - grace
            overdue = (number for number, (made, _) in reversed(self._unstored.items()) if made < made_before)
            if (newest := next(overdue, 0)) > self._released:
                self._released = newest
                self._announce(Priority.URGENT)

    def from_memory(self) -> list[Message]:
        """Return the messages that may be sent although they are not stored, in order."""
        with self.writer.lock:
            return [self.refreshed(each) for _, each in self._unstored.values() if each.id <= self._released]

    def unstored_alert(self, number: int) -> Alert | None:
        """Return the alert with this id if the store lacks its latest change."""
        return self._unstored_alerts.get(number)

    def refreshed(self, message: Message) -> Message:
        """Return a message with any change to its alert that the store lacks."""
        newer = self.unstored_alert(message.body.id) if message.kind == "alert" else None
        return replace(message, body=newer) if newer else message

    def wait_for_news(self, seen: News, seconds: float) -> None:
        """Wait until the news differs from `seen`, but no longer than this."""
        with self._news_arrived:
            self._news_arrived.wait_for(lambda: self.news != seen, seconds)

    def _on_stored(self, message: Message) -> None:
        del self._unstored[message.id]
        if self._unstored_alerts.get(message.body.id) is message.body:
            del self._unstored_alerts[message.body.id]
        self._announce(message.priority)

    def _announce(self, priority: Priority) -> None:
        with self._news_arrived:
            self.news = News(self.news.any + 1, self.news.pressing + (priority != Priority.EVENT))
            self._news_arrived.notify_all()
