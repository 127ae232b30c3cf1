"""These workers look after a running site's store: one applies retention, and one checks for damage."""

import logging
import math
import sqlite3
import time

from wardsight.site.alerts.manager import AlertManager
from wardsight.site.store import clock, integrity, maintenance
from wardsight.site.store.database import DAY, HOUR, Database

log = logging.getLogger(__name__)

EXPIRE_EVERY = 600.0
"""Seconds between erasures of what is too old."""
CHECK_EVERY = HOUR
"""Seconds between checks of the whole store. One is also made as soon as SQLite reports damage."""


class RetentionWorker:
    """A RetentionWorker erases what is too old, and tells of a clock that has jumped."""

    def __init__(self, database: Database, alerts: AlertManager) -> None:
        self._database, self._alerts = database, alerts
        self._noted: tuple[float, float] | None = None  # the wall clock and the monotonic one, when last stored
        self._due = 0.0

    def step(self) -> None:
        """Apply retention if it is due, or if the clock has jumped."""
        now, steady = time.time(), time.monotonic()
        elapsed = steady - self._noted[1] if self._noted else None
        drift = now - self._noted[0] - (steady - self._noted[1]) if self._noted else 0
        if steady < self._due and abs(drift) < clock.LEAST_JUMP:
            return
        with self._database.writing() as db:
            jump = clock.note_time(db, now, elapsed)
        self._noted = now, steady
        if jump:
            self._alerts.notice(f"clock {now}", _jump_text(jump, while_running=elapsed is not None))
        maintenance.expire(self._database, self._alerts.config.retention, now)
        self._due = steady + EXPIRE_EVERY


def _jump_text(seconds: float, while_running: bool) -> str:
    amount = f"{abs(seconds) / DAY:.0f} days" if abs(seconds) >= 2 * DAY else f"{abs(seconds) / HOUR:.1f} hours"
    pause = "" if seconds < 0 else f", or the site was {'suspended' if while_running else 'off'} for that long"
    return f"The clock has jumped {amount} {'back' if seconds < 0 else 'ahead'}{pause}. Nothing is erased for that"


class StoreChecker:
    """A StoreChecker finds damage in the store, and mends it if it can.

    fault: tells of damage that could not be mended, and is None if there is none.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._checked = -math.inf
        self._mended = False  # and has not yet said so
        self.fault: str | None = None

    def check(self) -> None:
        """Check the whole store now."""
        self._database.damage_seen.clear()
        fault = None
        if damage := integrity.find_damage(self._database):
            log.warning("%s is damaged: %s", self._database.path, damage)
            try:
                integrity.mend(self._database)
                self._mended = True
            except (integrity.DamagedStoreError, sqlite3.DatabaseError, OSError) as error:
                fault = f"The store is damaged and could not be mended ({error}); restore a backup"
        self.fault, self._checked = fault, time.monotonic()

    def step(self, alerts: AlertManager) -> None:
        """Check the store if that is due, and tell of what has been mended."""
        if time.monotonic() - self._checked > CHECK_EVERY or (self._database.damage_seen.is_set() and not self.fault):
            self.check()
        if self._mended:
            self._mended = False
            alerts.notice("mended", "The store was damaged, and has been mended. Have this machine's disk checked")
