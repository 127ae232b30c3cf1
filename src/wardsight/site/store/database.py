"""This module opens the database, migrates it to the latest version, and lends out connections."""

import queue
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from wardsight.core.errors import InputError, WardsightError

VERSION = 2
"""`N.sql` beside this file takes a database from version N - 1 to N."""
OLDEST_SQLITE = (3, 35)
"""This is the first version with `RETURNING`."""
NAME = "wardsight.db"
HOUR, DAY = 3600, 86400

Db = sqlite3.Connection


class Database:
    """A Database is a pool of connections to the store in a data folder, which it creates if need be.

    It may be used from any thread, and beside other processes.
    """

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise WardsightError(f"a site needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}")
        self.path = folder / NAME
        self._idle: queue.SimpleQueue[Db] = queue.SimpleQueue()
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self.path.touch(0o600)
            self._migrate()
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(f"{self.path}: cannot be opened: {getattr(error, 'strerror', error)}") from None

    def _migrate(self) -> None:
        with self.reading() as db:
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise InputError(f"{self.path}: format {version} needs a newer wardsight; this one reads {VERSION}")
            db.execute("PRAGMA journal_mode = WAL")
            for step in range(version + 1, VERSION + 1):
                script = Path(__file__).with_name(f"{step}.sql").read_text(encoding="utf-8")
                db.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {step}; COMMIT")

    def resume(self) -> None:
        """Move the next ids far ahead if this database is a restored backup.

        Otherwise it would reuse ids that were given out after the backup, and receivers would drop those as repeats.
        """
        with self.writing() as db:
            if db.execute("DELETE FROM copied").rowcount:
                db.execute("DELETE FROM sqlite_sequence")
                numbered = [(table, int(time.time() * 10)) for table in ("events", "alerts", "messages")]
                db.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", numbered)

    @contextmanager
    def reading(self) -> Iterator[Db]:
        """Lend out a connection with no transaction open."""
        try:
            db = self._idle.get_nowait()
        except queue.Empty:
            db = sqlite3.connect(self.path, timeout=20, isolation_level=None, check_same_thread=False)
            db.row_factory = sqlite3.Row
            db.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                "PRAGMA journal_size_limit = 0; PRAGMA cache_size = -512"
            )
        try:
            yield db
        finally:
            self._idle.put(db)

    @contextmanager
    def writing(self) -> Iterator[Db]:
        """Lend out a connection in a write transaction, which is on the disk by the time the block has ended."""
        with self.reading() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def close(self) -> None:
        """Close the connections that are not in use."""
        while not self._idle.empty():
            self._idle.get().close()


def audit(db: Db, user: str, action: str) -> None:
    """Add an entry to the audit log."""
    db.execute("INSERT INTO audit (time, user, action) VALUES (?, ?, ?)", (time.time(), user, action))


def utc_datetime(seconds: float) -> datetime:
    """Convert a stored time, in seconds since 1970, to a UTC datetime that is rounded to the millisecond."""
    return datetime.fromtimestamp(round(seconds, 3), UTC)
