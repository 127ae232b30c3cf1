"""Bringing one receiver every message in the store, in order, however long it is away."""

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


class UndeliveredError(Exception):
    """Its message is the cause, and holds no secret."""


class Receiver(Protocol):
    """name: safe to show. key: what the store knows it by."""

    name: str
    key: str

    def deliver(self, batch: Sequence[Message]) -> Iterator[int]:
        """Yields each id once that message has been taken. Raises `UndeliveredError`, also for no messages."""

    def close(self) -> None: ...


class DeliveryWorker:
    def __init__(self, receiver: Receiver, database: Database) -> None:
        self.receiver, self._database, self._woken = receiver, database, threading.Event()
        with database.writing() as db:
            self.delivered = self._noted = messages.register_receiver(db, receiver.key)
        self.fault: str | None = None

    def wake(self) -> None:
        self._woken.set()

    def run(self, stop: threading.Event) -> None:
        pause = 0.0
        while True:
            last = stop.is_set()
            self._woken.clear()
            try:
                count, pause, self.fault = self._round(), 0, None
            except (UndeliveredError, sqlite3.DatabaseError) as error:
                fault = f"{self.receiver.name} is not being reached: {error}"
                if fault != self.fault and not last:
                    log.warning("%s", fault)
                count, pause, self.fault = 0, min(2 * pause + 0.25, LONGEST_PAUSE), fault
            if last:
                return self.receiver.close()
            if not count:
                stop.wait(pause) if pause else self._woken.wait(1)

    def _round(self) -> int:
        with self._database.reading() as db:
            batch = messages.messages_after(db, self.delivered)
        try:
            for number in self.receiver.deliver(batch):
                self.delivered = number
        finally:
            if self._noted != self.delivered:
                with suppress(sqlite3.OperationalError):  # on a full disk, a restart repeats these
                    with self._database.writing() as db:
                        messages.mark_delivered(db, self.receiver.key, self.delivered)
                    self._noted = self.delivered
        return len(batch)
