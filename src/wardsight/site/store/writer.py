"""The writer stores what the cameras see, in order, without keeping them waiting or losing it to a full disk."""

import logging
import os
import shutil
import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from wardsight.site.store.database import Database, Db

log = logging.getLogger(__name__)

Change = Callable[[Db], object]
"""A change is a function that writes to the database, within the writer's transaction."""

MOST_WAITING = 5000
"""This many transactions are held in memory while the store cannot be written. Later ones are counted as lost."""
RESERVE = 16 << 20
"""A file of this many bytes is deleted when the disk fills, so that falls are still stored and announced."""
LOW_SPACE = 200 << 20
"""With fewer bytes free, the disk counts as nearly full."""


class StoreWriter:
    """A StoreWriter queues changes from any thread, and writes them on a thread of its own.

    committed: called after each write.
    failure: why the last write failed, or None if it succeeded.
    lost: the count of transactions that will never be stored.
    """

    def __init__(self, database: Database, committed: Callable[[], None]) -> None:
        self.database = database
        self._committed = committed
        self._reserve = database.path.with_name("reserve")
        self._waiting = deque[tuple[Change, ...]]()
        self._arrived = threading.Event()
        self.failure: str | None = None
        self.lost = 0

    def put(self, *changes: Change) -> None:
        """Queue changes to be written as one transaction. It never blocks."""
        if len(self._waiting) < MOST_WAITING:
            self._waiting.append(changes)
            self._arrived.set()
        else:
            self.lost += 1

    @property
    def idle(self) -> bool:
        """The writer is idle while nothing waits to be written."""
        return not self._waiting

    @property
    def fault(self) -> str | None:
        """The fault tells users what is wrong with the store or its disk, and is None if all is well."""
        if self.failure:
            return f"Nothing can be stored, so nothing is announced: {self.failure}"
        try:
            free = shutil.disk_usage(self.database.path).free
        except OSError as error:
            return f"The store is gone: {error.strerror}"
        return "The disk is nearly full" if free < LOW_SPACE else None

    def run(self, stop: threading.Event) -> None:
        """Write until `stop` is set, and then until the queue is empty or a write fails."""
        while self._waiting or not stop.is_set():
            if not self._waiting:
                self._create_reserve()
                self._arrived.wait(0.5)
                self._arrived.clear()
            elif not self._write() and stop.wait(0.5):
                return

    def _write(self) -> bool:
        """Write the oldest transaction, and return False if it has to be tried again."""
        try:
            with self.database.writing() as db:
                for change in self._waiting[0]:
                    change(db)
        except Exception as error:  # noqa: BLE001 - either way it is shown as a fault
            if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):  # the disk's fault, or the file's
                if not self.failure:
                    log.warning("%s: %s; holding events in memory", self.database.path, error)
                self.failure = str(error)
                with suppress(OSError):
                    self._reserve.unlink()
                return False
            log.warning("a record could not be stored: %r", error)  # trying it again would hold up all the rest
            self.lost += 1
        self._waiting.popleft()
        self.failure = None
        self._committed()
        return True

    def _create_reserve(self) -> None:
        if not (self._reserve.exists() or self.fault):
            with suppress(OSError):
                self._reserve.write_bytes(os.urandom(RESERVE))  # zeros would take no room on a disk that compresses
