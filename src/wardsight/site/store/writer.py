"""The writer stores what the site sees, in order, without keeping anything waiting or losing it to a full disk."""

import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from wardsight.core.errors import describe_failure
from wardsight.site.store.database import Database, Db

log = logging.getLogger(__name__)

Change = Callable[[Db], object]
"""A change is a function that writes to the database, within the writer's transaction."""

MOST_WAITING = 5000
"""This many changes are held in memory while the store cannot be written. Later ones are lost, unless essential."""
STALLED = 10.0
"""The store counts as failed once a change has waited for this many seconds."""
RESERVE = 16 << 20
"""A file of this many bytes is deleted when the disk fills, so that falls are still stored."""
LOW_SPACE = 200 << 20
"""With fewer bytes free, the disk counts as nearly full."""


class _Queued(NamedTuple):
    change: Change
    stored: Callable[[], object] | None
    since: float


class StoreWriter:
    """A StoreWriter queues changes from any thread, and writes them in `step`.

    lock: what is queued while a thread holds it is stored in one transaction.
    lost: the count of changes that will never be stored.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.lock = threading.Condition()
        self.lost = 0
        self._reserve = database.path.with_name("reserve")
        self._waiting: list[_Queued] = []
        self._finished = 0  # how many changes have left the queue
        self._error: str | None = None
        self._nearly_full = False

    def put(self, change: Change, *, essential: bool = False, stored: Callable[[], object] | None = None) -> None:
        """Queue a change. It never waits for the disk.

        essential: True to keep it however long the queue is.
        stored: called once it is on the disk.
        """
        with self.lock:
            if essential or len(self._waiting) < MOST_WAITING:
                self._waiting.append(_Queued(change, stored, time.monotonic()))
                self.lock.notify_all()
            else:
                self.lost += 1

    def wait(self, seconds: float) -> None:
        """Wait until what has been queued so far is stored, but no longer than this, and not for a failed store."""
        with self.lock:
            queued = self._finished + len(self._waiting)
            self.lock.wait_for(lambda: self._finished >= queued or self._error, seconds)

    @property
    def failure(self) -> str | None:
        """Why the store cannot be written, or None if it can."""
        with self.lock:
            stalled = self._waiting and time.monotonic() - self._waiting[0].since > STALLED
            return self._error or ("it does not answer" if stalled else None)

    @property
    def fault(self) -> str | None:
        """The fault tells users what is wrong with the store or its disk, and is None if all is well."""
        if failure := self.failure:
            return f"Nothing can be stored, so alerts are announced from memory: {failure}"
        return "The disk is nearly full" if self._nearly_full else None

    def step(self, stop: threading.Event) -> None:
        """Write all that is queued, or wait a moment for more."""
        with self.lock:
            self.lock.wait_for(lambda: self._waiting, 0.5)
        if not self.write():
            stop.wait(0.5)

    def write(self) -> bool:
        """Write all that is queued in one transaction, and return False if it has to be tried again."""
        with self.lock:
            batch = list(self._waiting)
        if not batch:
            self._look_after_space()
            return True
        try:
            with self.database.writing() as db:
                succeeded = [queued for queued in batch if _apply(db, queued.change)]
        except sqlite3.DatabaseError as error:
            if not self._error:
                log.warning("%s: %s; holding events in memory", self.database.path, error)
            self._error = str(error)
            with suppress(OSError):
                self._reserve.unlink()
            return False
        with self.lock:
            del self._waiting[: len(batch)]
            self._finished += len(batch)
            self.lost += len(batch) - len(succeeded)
            self._error = None
            for queued in succeeded:
                if queued.stored:
                    queued.stored()
            self.lock.notify_all()
        self._look_after_space()
        return True

    def _look_after_space(self) -> None:
        with suppress(OSError):  # the next write tells of a folder that cannot be used
            self._nearly_full = shutil.disk_usage(self.database.path).free < LOW_SPACE
            if not (self._nearly_full or self._reserve.exists()):
                self._reserve.write_bytes(os.urandom(RESERVE))  # zeros would take no room on a disk that compresses


def _apply(db: Db, change: Change) -> bool:
    """Make one change, and return False if it failed by a fault of its own, and not of the disk or the file."""
    db.execute("SAVEPOINT change")
    try:
        change(db)
    except Exception as error:
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise
        log.warning("storing a record %s", describe_failure(error))  # trying it again would hold up all the rest
        db.execute("ROLLBACK TO change")
        db.execute("RELEASE change")
        return False
    db.execute("RELEASE change")
    return True
