"""This module keeps the jumps of the machine's clock, so that retention does not take a jump for time that passed."""

from wardsight.site.store.database import DAY, HOUR, Db

LEAST_JUMP = HOUR
"""While the site runs, a clock that gains or loses this many seconds has jumped."""
LEAST_GAP = 2 * DAY
"""Between two runs nothing tells a jump from a pause, so a gap of this many seconds is treated as a jump."""


def note_time(db: Db, now: float, elapsed: float | None) -> float:
    """Record what the clock shows, and return the seconds that it has jumped since the last call, or 0.

    elapsed: the seconds that have really passed since then, if that is known.
    """
    newest = "SELECT max(end) AS time FROM watched UNION ALL SELECT max(start) FROM events"
    [[before]] = db.execute(f"SELECT coalesce(clock, (SELECT max(time) FROM ({newest})), ?) FROM site", (now,))
    db.execute("UPDATE site SET clock = ?", (now,))
    jump = now - before - (elapsed or 0)
    if abs(jump) < (LEAST_GAP if elapsed is None else LEAST_JUMP):
        return 0
    db.execute("INSERT INTO clock_jumps (time, seconds) VALUES (?, ?)", (now, jump))
    return jump


def surely_older(db: Db, now: float, seconds: float) -> float:
    """Return a time such that whatever is dated before it is really `seconds` old, however the clock has jumped."""
    safest = reading = now - seconds
    for after, jump in db.execute("SELECT time, seconds FROM clock_jumps ORDER BY id DESC").fetchall():
        if reading >= after:
            break
        reading -= jump
        safest = min(safest, reading)
    return safest


def forget_jumps(db: Db) -> int:
    """Take the clock and all stored dates as right, and return how many jumps there were."""
    return db.execute("DELETE FROM clock_jumps").rowcount
