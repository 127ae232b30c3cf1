"""A delivery worker brings one receiver every message in the store, in order, however long it is away."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from wardsight.site.store import messages
from wardsight.site.store.database import Database
from wardsight.site.store.messages import Message

log = logging.getLogger(__name__)

LONGEST_PAUSE = 5.0
"""The pause between failed attempts doubles, up to this many seconds."""


class UndeliveredError(Exception):
    """A receiver could not be reached. The message is the cause, and holds no secret."""


class Receiver(Protocol):
    """A Receiver is somewhere that messages are sent, such as an MQTT broker or a webhook.

    name: what it is called in faults and logs, which is safe to show.
    key: what the store knows it by.
    """

    name: str
    key: str

    def deliver(self, batch: Sequence[Message]) -> Iterator[int]:
        """Send the messages in order, and yield each one's id once it has been accepted.

        It raises `UndeliveredError` on a failure. An empty batch may raise it too, so that an outage shows early.
        """

    def close(self) -> None:
        """Close the connection."""


class DeliveryWorker:
    """A DeliveryWorker sends the store's messages to one receiver, on a thread of its own, and retries on failure.

    delivered: the id of the last message that the receiver has accepted.
    fault: why the receiver is not being reached, or None if it is.
    """

    def __init__(self, receiver: Receiver, database: Database) -> None:
        self.receiver = receiver
        self._database = database
        self._woken = threading.Event()
        with database.writing() as db:
            self.delivered = messages.register_receiver(db, receiver.key)
        self._saved = self.delivered  # as far as the store knows
        self.fault: str | None = None

    def wake(self) -> None:
        """Have the worker look for new messages at once."""
        self._woken.set()

    def run(self, stop: threading.Event) -> None:
        """Deliver until `stop` is set, then make one last attempt and close the receiver."""
        pause = 0.0
        while True:
            last_attempt = stop.is_set()
            self._woken.clear()
            try:
                count = self._deliver_batch()
                pause = 0
                self.fault = None
            except (UndeliveredError, sqlite3.DatabaseError) as error:
                fault = f"{self.receiver.name} is not being reached: {error}"
                if fault != self.fault and not last_attempt:
                    log.warning("%s", fault)
                count = 0
                pause = min(2 * pause + 0.25, LONGEST_PAUSE)
                self.fault = fault
            if last_attempt:
                self.receiver.close()
                return
            if pause:
                stop.wait(pause)
            elif not count:
                self._woken.wait(1)

    def _deliver_batch(self) -> int:
        """Send the next batch, record how far it got, and return its size."""
        with self._database.reading() as db:
            batch = messages.messages_after(db, self.delivered)
        try:
            for number in self.receiver.deliver(batch):
                self.delivered = number
        finally:
            if self._saved != self.delivered:
                with suppress(sqlite3.OperationalError):  # on a full disk, a restart repeats these
                    with self._database.writing() as db:
                        messages.mark_delivered(db, self.receiver.key, self.delivered)
                    self._saved = self.delivered
        return len(batch)
