"""This module reads a time zone's name, and turns what a clock on the wall shows into moments in time.

Wherever a zone may be None, that stands for this machine's.
"""

import time
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones


def parse_time_zone(given: Any) -> ZoneInfo:
    """Read a time zone's name in any case, or raise `ValueError`.

    Abbreviations are refused: `EST` is a zone too, but one whose clocks never change.
    """
    names = {name.lower(): name for name in available_timezones() if "/" in name or name == "UTC"}
    if not (name := names.get(str(given).strip().lower().replace(" ", "_"))):
        raise ValueError(
            'give a name such as "Europe/Berlin" or "America/New_York"; `timedatectl list-timezones` has all'
        )
    return ZoneInfo(name)


def moments_of(shown: datetime, zone: tzinfo | None) -> list[datetime]:
    """Return each moment, in UTC, at which the zone's clocks show this time. One with a zone of its own keeps that.

    There are two in the hour that is repeated when summer time ends, and none in the hour that its start skips.
    """
    if shown.tzinfo:
        return [shown.astimezone(UTC)]
    readings = {datetime.fromtimestamp(shown.replace(tzinfo=zone, fold=fold).timestamp(), UTC) for fold in (0, 1)}
    return sorted(moment for moment in readings if moment.astimezone(zone).replace(tzinfo=None) == shown)


def zone_name(zone: tzinfo | None) -> str:
    """Return a zone as messages and the report name it."""
    return str(zone) if zone else f"this machine's time zone, {'/'.join(dict.fromkeys(time.tzname))}"
