"""This module reads hours of the day as people type them."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

DAY = 24 * 60
"""The minutes in a day, by the clock on the wall."""

_EXAMPLE = 'write hours as "22:00-06:00" or "10pm-6am"'
_WORDS = {"midnight": "12am", "noon": "12pm", "midday": "12pm"}
_ALWAYS = ("always", "all day", "24/7", "true", "on", "yes")
_NEVER = ("never", "false", "off", "no")
_BETWEEN_SPANS = re.compile(r"[,;&]|\band\b")
_BETWEEN_TIMES = re.compile(r"[-\u2010-\u2015\u2212~]+|to|until|till")
_TIME = re.compile(r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>[0-5]\d)(?::00)?)? ?(?:(?P<half>[ap])\.? ?m\.?|h|hrs)?")


@dataclass(frozen=True)
class Hours:
    """Hours are the parts of every day in which something is turned on.

    spans: the first minute of each since midnight, and the minute after its last. One may run across midnight.
    """

    spans: tuple[tuple[int, int], ...]

    def __contains__(self, local: datetime) -> bool:
        """Return whether the clock on the wall shows one of these times, so a change of the clocks is followed."""
        minute = local.hour * 60 + local.minute
        return any(start <= minute < end if start < end else not end <= minute < start for start, end in self.spans)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __str__(self) -> str:
        spans = ("-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in span) for span in self.spans)
        return ", ".join(spans) or "never"


ALWAYS, NEVER = Hours(((0, DAY),)), Hours(())


class _Time(NamedTuple):
    """This is one time as it was typed.

    twelve_hour: it has am or pm.
    twenty_four_hour: only a 24-hour clock shows it so, as with 22 or 06.
    padded: it has four digits, as 10:00 has.
    """

    minute: int
    twelve_hour: bool
    twenty_four_hour: bool
    padded: bool


def parse_hours(given: Any) -> Hours:
    """Read `true`, `false`, a text such as `22:00-06:00`, or a list of those texts. Raise `ValueError` if in doubt."""
    if isinstance(given, Hours):
        return given
    if isinstance(given, bool):
        return ALWAYS if given else NEVER
    texts = given if isinstance(given, list) else [given]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"{_EXAMPLE}, in quotes, or true for all day")
    text = " ".join(unicodedata.normalize("NFKC", ",".join(texts)).lower().split())
    if text in _ALWAYS or text in _NEVER:
        return parse_hours(text in _ALWAYS)
    return Hours(tuple(_parse_span(part.strip()) for part in _BETWEEN_SPANS.split(text)))


def _parse_span(text: str) -> tuple[int, int]:
    times = [_parse_time(part.strip()) for part in _BETWEEN_TIMES.split(text.removeprefix("from "))]
    shown = f'"{text[:40]}"'
    if len(times) != 2 or not times[0] or not times[1]:
        raise ValueError(f"{shown} is no time of day to another; {_EXAMPLE}")
    start, end = times[0], times[1]
    if start.twelve_hour or end.twelve_hour:
        clear = all(time.twelve_hour or time.twenty_four_hour for time in (start, end))
    else:
        # "10:00-12:00" has no other spelling on a 24-hour clock, but "11:00-10:00" may well mean the night.
        clear = start.twenty_four_hour or end.twenty_four_hour
        clear = clear or (start.padded and end.padded and start.minute <= end.minute)
    if not clear:
        raise ValueError(f"{shown} could be by day or by night; {_EXAMPLE}")
    if (start.minute, end.minute) != (0, DAY) and start.minute % DAY == end.minute % DAY:
        raise ValueError(f"{shown} ends when it starts; write true for all day")
    return start.minute % DAY, end.minute or DAY


def _parse_time(text: str) -> _Time | None:
    if not (found := _TIME.fullmatch(_WORDS.get(text.removeprefix("12 "), text))):
        return None
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if found["half"]:
        in_day = (hour % 12 + 12 * (found["half"] == "p")) * 60 + minute
        return _Time(in_day, True, False, False) if 1 <= hour <= 12 else None
    padded = len(found["hour"]) == 2 and found["minute"] is not None
    in_day = hour * 60 + minute
    return _Time(in_day, False, hour > 12 or found["hour"].startswith("0"), padded) if in_day <= DAY else None
