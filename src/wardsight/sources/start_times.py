"""A recording's start is worked out from its name and its metadata. Where they leave a doubt, it stays unknown.

A time in the name is believed, since recorders write the time of export, or local time as UTC, into the metadata. The
metadata then only settles what the name leaves open, or shows the name to be impossible.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import Literal

from wardsight.core.time_zones import moments_of
from wardsight.sources.metadata import FIRST_YEAR, Metadata, read_metadata
from wardsight.sources.recorder_names import RecorderName
from wardsight.sources.source import Source

Trust = Literal["name", "metadata", "local-metadata"]
"""The user may say what to believe. `local-metadata` is metadata that calls a local time UTC."""

AGREEMENT = timedelta(seconds=10)
"""Two times that are this close are the same one. A recorder starts a file at a key frame."""
DRIFT = timedelta(minutes=5)
"""Two clocks may be this far apart without either being wrong."""

_GIVE = "give its time with --start FILE=TIME"
UNSET = f"the recorder's clock was not set; {_GIVE}"
REPEATED = f"its time came twice, as summer time ended; {_GIVE}, with an offset such as +01:00"
SKIPPED = (
    "its time was skipped as summer time began; if the recorder keeps winter time all year, give --timezone an offset"
    " such as +01:00"
)
DAY_OR_MONTH = f"its date may have the day first or the month first; put the year first, or {_GIVE}"
CONTRADICTED = (
    "its metadata says that it was made before the time in its name; check --timezone, or choose with --start name or"
    " --start metadata"
)
EXPORTED = f"the time in its metadata seems to be that of its export; {_GIVE}, or take it with --start metadata"
OTHER_ZONE = "the times in its name and its metadata are whole hours apart, so check --timezone; the name's was taken"
SHORTENED = "it is shorter than its name says; if pauses were left out of it, its later events are placed too early"


@dataclass(frozen=True)
class Start:
    """A Start is the time of a recording's first frame, or the reason why that is unknown.

    time: in UTC.
    basis: what it rests on.
    note: the doubt if there is no time, and otherwise a caution. A recording that names no time at all has none.
    length: the length that the recording declares, if that was read.
    """

    time: datetime | None = None
    basis: Literal["name", "metadata", "option", "saved tracks"] | None = None
    note: str | None = None
    length: timedelta = timedelta()


def find_start(source: Source, name: RecorderName, zone: tzinfo | None, trust: Trust | None = None) -> Start:
    """Return a file's start. zone: that of the times which state none, or None for this machine's."""
    if trust == "name" or (name.starts and not trust):
        # A time with a zone leaves nothing open, and Frigate writes 8,640 such files a day.
        settled = len(name.starts) == 1 and name.starts[0].tzinfo
        return _by_name(name, Metadata() if settled else read_metadata(source), zone, checked=not trust)
    metadata = read_metadata(source)
    if not (created := metadata.created):
        return Start()
    moments = moments_of(created.replace(tzinfo=None) if trust == "local-metadata" else created, zone)
    if len(moments) != 1:
        return Start(note=REPEATED if moments else SKIPPED)
    start = moments[0] - metadata.length * metadata.marks_end
    # A file is written until its recording ends, and a copy is only ever younger.
    ends_too_late = (start + metadata.length - DRIFT).timestamp() > Path(source.location).stat().st_mtime
    on_another_day = name.days and all(abs((start.astimezone(zone).date() - day).days) > 1 for day in name.days)
    if not trust and (ends_too_late or on_another_day):
        return Start(note=EXPORTED)
    return Start(start, "metadata", length=metadata.length)


def exported_together(starts: Sequence[Start]) -> bool:
    """Tell whether these starts from one camera's metadata are times of export.

    An export is quicker than real time, so each file then seems to begin before the last one is half over. Files that
    start at the same moment are left alone, since they are copies.
    """
    ordered = sorted({(start.time, start.length) for start in starts if start.time})
    steps = [(later - time, length) for (time, length), (later, _) in pairwise(ordered)]
    return 2 * sum(step < length / 2 for step, length in steps) > len(steps)


def _by_name(name: RecorderName, metadata: Metadata, zone: tzinfo | None, checked: bool) -> Start:
    if not name.starts:
        return Start()
    if name.starts[0].year < FIRST_YEAR:
        return Start(note=UNSET)
    moments = [moment for start in name.starts for moment in moments_of(start, zone)]
    if not moments:
        return Start(note=SKIPPED)
    length, created = metadata.length, metadata.created
    # Local time that is called UTC only repeats the name, so it can neither confirm nor contradict it.
    as_utc = [start.replace(tzinfo=UTC) for start in name.starts]
    if created and (not created.tzinfo or any(_marks(created, start, length) for start in as_utc)):
        created = None
    ending_right = [moment for moment in moments if abs(_shortfall(name, moment + length, zone)) <= AGREEMENT]
    confirmed = [moment for moment in moments if created and _marks(created, moment, length)]
    single = next((each for each in (moments, confirmed, ending_right if length else []) if len(each) == 1), None)
    if not single:
        return Start(note=DAY_OR_MONTH if len(name.starts) > 1 else REPEATED)
    [start] = single
    if checked and created and not confirmed:
        if created < min(start, *as_utc) - DRIFT:
            return Start(note=CONTRADICTED)
        if any(_marks(created, start + timedelta(hours=hours), length) for hours in range(-14, 15)):
            return Start(start, "name", OTHER_ZONE)
    return Start(start, "name", SHORTENED if length and _shortfall(name, start + length, zone) > DRIFT else None)


def _marks(created: datetime, start: datetime, length: timedelta) -> bool:
    """Tell whether a time is that of a recording's start or of its end."""
    return min(abs(created - start), abs(created - start - length)) <= AGREEMENT


def _shortfall(name: RecorderName, end: datetime, zone: tzinfo | None) -> timedelta:
    """Return how long before the time of day in its name a recording ends, within half a day either way."""
    if name.end is None:
        return timedelta()
    local, half = end.astimezone(zone).replace(tzinfo=None), timedelta(hours=12)
    return (datetime.combine(local, name.end) - local + half) % (2 * half) - half
