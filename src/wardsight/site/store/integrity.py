"""This module checks the store for damage, and makes sound copies of it, from which it is mended or backed up."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from wardsight.core.errors import WardsightError
from wardsight.core.files import atomic_write
from wardsight.site.store.database import BUSY_SECONDS, VERSION, Database, Db


class DamagedStoreError(WardsightError):
    """The store is damaged, and no sound copy of it could be made."""


def find_damage(database: Database) -> str | None:
    """Read the whole store, and return SQLite's account of the first damage in it, or None."""
    try:
        with closing(database.connect()) as db:
            return _first_problem(db)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        return str(error)


def mend(database: Database) -> None:
    """Build the store anew from its rows, which mends any index. The site may be running meanwhile."""
    scratch = database.path.with_name("mending")
    with database.exclusive() as db:
        try:
            scratch.unlink(missing_ok=True)
            _copy_rows(database, scratch)
            with closing(sqlite3.connect(scratch)) as copy:
                copy.backup(db)  # one transaction, so a kill leaves the store as it was
        finally:
            scratch.unlink(missing_ok=True)
    database.empty_log()


def back_up(database: Database, path: Path) -> None:
    """Write a whole and verified copy of the store to `path`. The site may be running meanwhile."""
    with atomic_write(path) as scratch:
        _copy_rows(database, scratch)
        with closing(sqlite3.connect(scratch)) as copy, copy:
            copy.execute("INSERT INTO copied VALUES (?)", (time.time(),))


def _copy_rows(database: Database, path: Path) -> None:
    """Copy every row to a new file, index it there, and check the result. `VACUUM` would copy a damaged index."""
    path.touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as copy:
            copy.execute("ATTACH ? AS store", (str(database.path),))
            copy.execute("BEGIN")
            schema = copy.execute("SELECT type, name, sql FROM store.sqlite_schema WHERE name NOT LIKE 'sqlite%'")
            for kind, name, definition in sorted(schema, key=lambda each: each[0] != "table"):
                copy.execute(definition)
                if kind == "table":  # without a WHERE, SQLite copies the indexes as they are
                    copy.execute(f'INSERT INTO main."{name}" SELECT * FROM store."{name}" NOT INDEXED WHERE 1')
            copy.execute("DELETE FROM main.sqlite_sequence")
            copy.execute("INSERT INTO main.sqlite_sequence SELECT * FROM store.sqlite_sequence")
            copy.execute(f"PRAGMA main.user_version = {VERSION}")
            copy.execute("COMMIT")
            problem = _first_problem(copy)
    except sqlite3.DatabaseError as error:
        problem = str(error)
    if problem:
        raise DamagedStoreError(f"no sound copy of the store could be made: {problem}")


def _first_problem(db: Db) -> str | None:
    [[found]] = db.execute("PRAGMA main.integrity_check(1)")
    return None if found == "ok" else found.splitlines()[-1]
