"""Writing what the cameras see, in order, without ever keeping them waiting or losing it to a full disk."""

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

MOST_WAITING = 5000
"""Changes held in memory while the store cannot be written. Later ones are counted as lost."""
RESERVE = 16 << 20
"""Bytes set aside in a file, and given up when the disk fills, so that falls are still stored and announced."""
LOW = 200 << 20


class StoreWriter:
    """failure: why the last write failed. committed: is called after each write."""

    def __init__(self, database: Database, committed: Callable[[], None]) -> None:
        self.database, self._committed = database, committed
        self._reserve = database.path.with_name("reserve")
        self._waiting, self._arrived = deque[tuple[Change, ...]](), threading.Event()
        self.failure: str | None = None
        self.lost = 0

    def put(self, *changes: Change) -> None:
        """As one transaction."""
        if len(self._waiting) < MOST_WAITING:
            self._waiting.append(changes)
            self._arrived.set()
        else:
            self.lost += 1

    @property
    def idle(self) -> bool:
        return not self._waiting

    @property
    def trouble(self) -> str | None:
        if self.failure:
            return f"Nothing can be stored, so nothing is announced: {self.failure}"
        try:
            free = shutil.disk_usage(self.database.path).free
        except OSError as error:
            return f"The store is gone: {error.strerror}"
        return "The disk is nearly full" if free < LOW else None

    def run(self, stop: threading.Event) -> None:
        """Until stopped, and then until nothing waits or a write fails."""
        while self._waiting or not stop.is_set():
            if not self._waiting:
                self._set_aside()
                self._arrived.wait(0.5)
                self._arrived.clear()
            elif not self._write() and stop.wait(0.5):
                return

    def _write(self) -> bool:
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

    def _set_aside(self) -> None:
        if not (self._reserve.exists() or self.trouble):
            with suppress(OSError):
                self._reserve.write_bytes(os.urandom(RESERVE))  # zeros would take no room on a disk that compresses
