"""Live sources are timed by a clock that is never set, and that runs on while the machine is suspended."""

import time
from datetime import UTC, datetime, timedelta

# A Mac has no CLOCK_BOOTTIME, but its CLOCK_MONOTONIC counts sleep. So does `time.monotonic` on Windows.
_CLOCK: int | None = getattr(time, "CLOCK_BOOTTIME", getattr(time, "CLOCK_MONOTONIC", None))


def now() -> float:
    """Return the seconds since an arbitrary moment."""
    return time.monotonic() if _CLOCK is None else time.clock_gettime(_CLOCK)


def utc_at(moment: float) -> datetime:
    """Return the UTC time of a reading of `now`, by the wall clock as it stands, which may have been set since."""
    return datetime.now(UTC) + timedelta(seconds=moment - now())
