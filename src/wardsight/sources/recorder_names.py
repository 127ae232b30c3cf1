"""Recorders and phones write the time and the camera into a recording's path. This module reads them back."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from pathlib import PurePath

_YEAR, _MONTH = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])"
_DATE = rf"{_YEAR}(?:{_MONTH}\d\d|[-_./]\d\d?[-_./]\d\d?)|\d\d?[-_.]\d\d?[-_.]{_YEAR}"
_SPACED_CLOCK = r"\d\d?(?:-\d\d-\d\d|_\d\d_\d\d|\.\d\d\.\d\d|:\d\d:\d\d|h\d\dm\d\ds?)"
# Four bare digits are as likely to be a counter as an hour and a minute.
_CLOCK = rf"\d{{6}}(?:\d{{3}})?|{_SPACED_CLOCK}(?:\.\d{{3,6}})?|\d\d?[-_.:h]\d\d(?![-_.:]\d)"
_HALF = r"(?:[\s_]?(?P<half>[ap])m(?![a-z]))?"
# After a minus, digits may as well be a counter or the end. They are a zone only in ISO 8601's form, with its T.
_ZONE = r"(?:[ _]?(?P<zone>(?:utc|gmt)[-+]\d\d?|(?:utc|gmt|z)(?![a-z])|(?:\+|(?(iso)-|\+))[01]\d[:_]?(?:00|30|45)))?"
_JOIN = r"(?:(?P<iso>T)|\sat\s|[-_,.\s]+)?"
_END = rf"(?:[-_~\s]+(?:(?:{_DATE})[-_T\s]?)?(?P<end>\d{{6}}|{_SPACED_CLOCK}))?(?!\d)"
# Synology adds the seconds since 1970, and may join the date to a camera's name that ends in a digit.
_APART = r"(?:(?<!\d)|(?=\d{8}-\d{6}-\d{10}))"
_DATE_AND_TIME = re.compile(rf"{_APART}(?P<date>{_DATE}){_JOIN}(?P<clock>{_CLOCK})(?!\d){_HALF}{_ZONE}{_END}", re.I)
_TIME_ALONE = re.compile(rf"(?<!\d)(?P<clock>{_SPACED_CLOCK})(?!\d){_HALF}{_END}", re.I)
_DATE_ALONE = re.compile(rf"(?<!\d)(?:{_DATE})(?!\d)")
_EPOCH = re.compile(r"-(\d{10})(?:\d{3})?(?!\d)")

_FRIGATE = re.compile(rf"/({_YEAR}-\d\d-\d\d)/(\d\d)/[^/]+/(\d\d)\.(\d\d)\.\w+$")
_DAY_FOLDER = rf"/(?P<date>{_DATE})(?:[ap]m|[-_T ]?\d\d)?"
_MONTH_FOLDER = re.compile(rf"/{_YEAR}[-_/]{_MONTH}(?=/)")
_DAHUA_FOLDERS = re.compile(r"/(\d{1,3})/dav/\d\d(?:/\d+)*(?=/)")

_CHANNEL = re.compile(r"(?<![a-z\d])(?:ch|channel|cam|camera)[-_ ]?\d{1,3}(?![a-z\d])")
_NOT_A_CAMERA = re.compile(r"\[.*\]|\(\d+\)|(?<![a-z])(?:copy(?: of)?|main|sub|extra\d?)(?![a-z])")


@dataclass(frozen=True)
class RecorderName:
    """A RecorderName is what a recording's path says.

    folder: its folder, without the levels that only stand for a date or an hour.
    camera: the words that are the same for every recording of one camera in that folder.
    starts: what its time may mean, which is two times for a date such as 03-01-2027. They have a zone only if the path
        states one, or if its maker always writes UTC.
    end: the time of day at which it ends, if that is given too.
    days: what its date may mean, if it has a date and no time.
    """

    folder: PurePath
    camera: str
    starts: tuple[datetime, ...] = ()
    end: time | None = None
    days: tuple[date, ...] = ()


def read_name(path: PurePath) -> RecorderName:
    """Read an absolute path. The file is not opened."""
    stem, folders = path.stem, f"{path.parent.as_posix()}/"
    if frigate := _FRIGATE.search(path.as_posix()):
        day, *clock = frigate.groups()
        starts = _combined(_days_of(day), _time_of("".join(clock)), UTC)
        return RecorderName(_without_dates(folders, int(clock[0])), "", starts)

    folder_dates = re.findall(f"{_DAY_FOLDER}(?=/)", folders, re.IGNORECASE)
    name_date = _DATE_ALONE.search(stem)
    days = _days_of(name_date[0] if name_date else folder_dates[-1] if folder_dates else "")
    if found := _DATE_AND_TIME.search(stem):
        zone = UTC if stem.startswith("PXL_") else _zone_of(found["zone"])  # Pixel phones name their files in UTC
        starts = _combined(_days_of(found["date"]), _time_of(found["clock"], found["half"]), zone)
        starts = _with_epoch(starts, _EPOCH.match(stem, found.end()))
    elif not name_date and (found := _TIME_ALONE.search(stem)):
        starts = _combined(days, _time_of(found["clock"], found["half"]), None)
    else:
        starts = ()
    channel = dahua[1] if (dahua := _DAHUA_FOLDERS.search(folders)) else ""
    if not (found and starts):
        return RecorderName(_without_dates(folders, None), channel or _camera_of_untimed(stem), days=days)
    camera = channel or _camera_of(stem[: found.start()], stem[found.end() :])
    return RecorderName(_without_dates(folders, starts[0].hour), camera, starts, _time_of(found["end"] or ""))


def _days_of(text: str) -> tuple[date, ...]:
    """Return each day that a date may mean. With the year last, the day may come before the month or after it."""
    numbers = [
        int(part) for part in ((text[:4], text[4:6], text[6:]) if text.isdecimal() else re.findall(r"\d+", text))
    ]
    if not numbers:
        return ()
    first, middle, last = numbers
    days = set()
    for order in [(first, middle, last)] if first > last else [(last, middle, first), (last, first, middle)]:
        with suppress(ValueError):
            days.add(date(*order))
    return tuple(sorted(days))


def _time_of(text: str, half: str | None = None) -> time | None:
    """Return a time of day, or None if there is no such time. half: the a or p of a 12-hour clock."""
    parts = [text[:2], text[2:4], text[4:6], text[6:]] if text.isdecimal() else re.findall(r"\d+", text)
    hour, minute, second, fraction = (*parts, "", "", "", "")[:4]
    with suppress(ValueError):
        hours = int(hour) % 12 + 12 * (half.lower() == "p") if half and int(hour) <= 12 else int(hour)
        return time(hours, int(minute), int(second or 0), int(fraction.ljust(6, "0")))
    return None


def _zone_of(text: str | None) -> tzinfo | None:
    if not text:
        return None
    if not (offset := re.search(r"([-+])(\d\d?)\D?(\d\d)?", text)):
        return UTC
    sign, hours, minutes = offset.groups("0")
    return timezone(int(f"{sign}1") * timedelta(hours=min(int(hours), 23), minutes=int(minutes)))


def _combined(days: tuple[date, ...], clock: time | None, zone: tzinfo | None) -> tuple[datetime, ...]:
    return () if clock is None else tuple(datetime.combine(day, clock, zone) for day in days)


def _with_epoch(starts: tuple[datetime, ...], epoch: re.Match[str] | None) -> tuple[datetime, ...]:
    """Give a start its zone, if the number after it is that very time in seconds since 1970."""
    if epoch and len(starts) == 1 and not starts[0].tzinfo:
        ahead = starts[0].replace(tzinfo=UTC).timestamp() - int(epoch[1])
        offset = round(ahead / 900) * 900
        if abs(ahead - offset) <= 60 and abs(offset) <= 14 * 3600:
            return (starts[0].replace(tzinfo=timezone(timedelta(seconds=offset))),)
    return starts


def _without_dates(folders: str, hour: int | None) -> PurePath:
    """Take the dates out of a path. A number below a date is a room's, unless it is the recording's own hour."""
    own_hour = "" if hour is None else f"(?:/{hour:02})?"
    folders = re.sub(f"{_DAY_FOLDER}{own_hour}(?=/)", "", _DAHUA_FOLDERS.sub("", folders), flags=re.IGNORECASE)
    return PurePath(_MONTH_FOLDER.sub("", folders))


def _camera_of(before: str, after: str) -> str:
    """Return the camera in a name, given what stands before its time and after it.

    What follows the time is often a serial number, so only a channel is taken from there, unless nothing precedes it.
    """
    if words := _words_in(before):
        return " ".join([*words, *_CHANNEL.findall(after.casefold())])
    return " ".join(word for word in _words_in(after) if re.fullmatch(r"[^\W\d]+\d{0,2}", word))


def _camera_of_untimed(stem: str) -> str:
    """Return the camera in a name without a time, in which any number but a channel's is taken for a counter."""
    letters = re.sub(r"\d+", " ", " ".join(_words_in(stem)))
    return " ".join(_CHANNEL.findall(stem.casefold()) or letters.split())


def _words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _NOT_A_CAMERA.sub(" ", text.casefold()))
