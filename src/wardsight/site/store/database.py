"""This module opens the database, migrates it to the latest version, and lends out connections.

SQLite before 3.51.3 can corrupt a database if one connection checkpoints the write-ahead log while another commits (the
"WAL-reset bug"). So each process has one connection that writes, the others are read-only, and every commit and
checkpoint is made under a lock that all processes share.
"""

import logging
import queue
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from wardsight.core.errors import InputError, WardsightError
from wardsight.core.files import atomic_write

log = logging.getLogger(__name__)

VERSION = 4
"""`N.sql` beside this file takes a database from version N - 1 to N."""
OLDEST_SQLITE = (3, 35)
"""This is the first version with `RETURNING`."""
NAME = "wardsight.db"
SERVING_LOCK = "lock"
"""A site holds this file in its data folder while it runs, and leaves it there."""
BUSY_SECONDS = 20
"""A writer waits this long for another."""
HOUR, DAY = 3600, 86400
MALFORMED = (ValueError, TypeError, OverflowError, OSError)
"""Making a record of a row whose values make no sense raises one of these."""

Db = sqlite3.Connection

_TABLES_WITH = {
    "camera": ("events", "alerts", "watched", "hours"),
    "zone": ("events", "alerts", "hours"),
    "label": ("events",),
}


class Database:
    """A Database is a pool of connections to the store in a data folder, which it creates if need be.

    It may be used from any thread, and beside other processes.

    damage_seen: set at any sign of corruption, to have the store checked.
    """

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise WardsightError(f"a site needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}")
        self.path = folder / NAME
        self.damage_seen = threading.Event()
        self._idle: queue.SimpleQueue[Db] = queue.SimpleQueue()
        self._writer: Db | None = None
        self._thread_lock = threading.Lock()
        self._process_lock = FileLock(folder / "write-lock", timeout=BUSY_SECONDS, mode=0o600)
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            with self._process_lock:
                self._create_if_new()
            self._inode = self.path.stat().st_ino
            self._migrate()
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(f"{self.path}: cannot be opened: {getattr(error, 'strerror', None) or error}") from None

    def _create_if_new(self) -> None:
        """Create the store, whole or not at all, unless there is one or has been one."""
        if self.path.exists():
            if not self.path.stat().st_size:  # SQLite would take it for new, and delete its log
                raise self._lost("is empty")
        elif self.path.with_name(SERVING_LOCK).exists():
            raise self._lost("is missing")
        else:
            with atomic_write(self.path) as scratch:
                scratch.touch(0o600)
                with closing(sqlite3.connect(scratch, isolation_level=None)) as db:
                    _upgrade(db, 0)

    def _lost(self, how: str) -> InputError:
        remedy = "restore a backup, or move the whole data folder away to start a new site"
        return InputError(f"{self.path}: {how}, so the site's alerts and users are gone; {remedy}")

    def _migrate(self) -> None:
        with self.exclusive() as db:
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise InputError(f"{self.path}: format {version} needs a newer wardsight; this one reads {VERSION}")
            if not version:
                raise self._lost("holds no store")
            db.execute("PRAGMA journal_mode = WAL")
            _upgrade(db, version)

    def resume(self) -> None:
        """Move the next ids far ahead if this database is a restored backup.

        Otherwise it would reuse the ids of events and alerts that were given out after the backup.
        """
        with self.writing() as db:
            if db.execute("DELETE FROM copied").rowcount:
                db.execute("DELETE FROM sqlite_sequence WHERE name != 'messages'")
                numbered = [(table, int(time.time() * 10)) for table in ("events", "alerts")]
                db.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", numbered)

    def connect(self, *, read_only: bool = True) -> Db:
        """Return a new connection, which has cached nothing of the file."""
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        db = sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        db.text_factory = lambda text: text.decode(errors="replace")
        db.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
            f"PRAGMA journal_size_limit = 0; PRAGMA cache_size = -512; PRAGMA query_only = {read_only}"
        )
        return db

    @contextmanager
    def reading(self) -> Iterator[Db]:
        """Lend out a read-only connection with no transaction open."""
        try:
            db = self._idle.get_nowait()
        except queue.Empty:
            db = self.connect()
        try:
            with self._noting_damage():
                yield db
        finally:
            self._idle.put(db)

    @contextmanager
    def writing(self) -> Iterator[Db]:
        """Lend out the connection in a write transaction, which is on the disk by the time the block has ended."""
        with self.exclusive() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def exclusive(self) -> Iterator[Db]:
        """Lend out the connection that writes, with no transaction open. No thread or process writes meanwhile."""
        if not self._thread_lock.acquire(timeout=BUSY_SECONDS):
            raise sqlite3.OperationalError("database is locked")
        with ExitStack() as held:
            held.callback(self._thread_lock.release)
            try:
                file = self.path.stat()
                held.enter_context(self._process_lock)
            except Timeout:
                raise sqlite3.OperationalError("database is locked") from None
            except OSError as error:
                raise sqlite3.OperationalError(f"the data folder cannot be used ({error.strerror})") from None
            if file.st_ino != self._inode or not file.st_size:  # writes would go to a file that nobody will read
                raise sqlite3.OperationalError(f"{NAME} has been emptied or replaced")
            with self._noting_damage():
                self._writer = self._writer or self.connect(read_only=False)
                yield self._writer

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if type(error) is sqlite3.DatabaseError:  # its subclasses tell of other things than corruption
                self.damage_seen.set()
            raise

    def empty_log(self) -> None:
        """Empty the write-ahead log, where deleted rows linger after the database has overwritten them."""
        with self.exclusive() as db:
            db.execute("PRAGMA busy_timeout = 300")  # a fall must not wait for a long export to end
            try:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def close(self) -> None:
        """Close the connections that are not in use."""
        while not self._idle.empty():
            self._idle.get().close()
        if self._writer and self._thread_lock.acquire(blocking=False):
            self._writer.close()
            self._writer = None
            self._thread_lock.release()


def _upgrade(db: Db, version: int) -> None:
    for step in range(version + 1, VERSION + 1):
        script = Path(__file__).with_name(f"{step}.sql").read_text(encoding="utf-8")
        db.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {step}; COMMIT")


def last_id(db: Db, table: str) -> int:
    """Return the highest id that a table has ever held, or 0."""
    ever = f"SELECT seq AS id FROM sqlite_sequence WHERE name = '{table}' UNION ALL SELECT max(id) FROM {table}"
    return db.execute(f"SELECT coalesce(max(id), 0) FROM ({ever})").fetchone()[0]


def knows_name(db: Db, column: str, name: str) -> bool:
    """Return whether the store holds anything of this `camera`, `zone` or `label`."""
    queries = (f"SELECT 1 FROM {table} WHERE {column} = ?" for table in _TABLES_WITH[column])
    return any(db.execute(query, (name,)).fetchone() for query in queries)


def where_given(tests: Mapping[str, object], always: str = "1") -> tuple[str, list[object]]:
    """Return an SQL condition and its values: `always`, and each of the `tests` whose value is not None."""
    used = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join([always, *used]), list(used.values())


def records[T](rows: Iterable[sqlite3.Row], parse: Callable[[sqlite3.Row], T]) -> Iterator[T]:
    """Yield a record of each row. One that is malformed is logged and left out, so that it hides no other."""
    for row in rows:
        try:
            yield parse(row)
        except MALFORMED:
            log.warning("the store's row %s is malformed, and is left out", row["id"])


def audit(db: Db, user: str, action: str) -> None:
    """Add an entry to the audit log."""
    db.execute("INSERT INTO audit (time, user, action) VALUES (?, ?, ?)", (time.time(), user, action))


def last_audit_entry(db: Db) -> int:
    """Return the id of the audit log's newest entry, or 0. Whatever a person changes, in any process, adds one."""
    return db.execute("SELECT coalesce(max(id), 0) FROM audit").fetchone()[0]


def utc_datetime(seconds: float) -> datetime:
    """Convert a stored time, in seconds since 1970, to a UTC datetime that is rounded to the millisecond."""
    return datetime.fromtimestamp(round(seconds, 3), UTC)
