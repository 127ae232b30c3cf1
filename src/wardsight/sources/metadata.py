"""This module reads what a recording's container says of when it was made."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import av

from wardsight.core.errors import InputError
from wardsight.sources.opening import open_container
from wardsight.sources.source import SOUND_SUFFIXES, VIDEO_SUFFIXES, Source

FIRST_YEAR = 2005
"""An earlier time comes from a clock that was never set. Those start in 1904, 1970, 1980, 2000 or 2001."""

# The first states its zone, and survives an export from Apple's Photos, which resets the second.
_TIME_TAGS = ("com.apple.quicktime.creationdate", "creation_time")


@dataclass(frozen=True)
class Metadata:
    """Metadata is a container's own account, which is often wrong.

    created: the time that it gives, with a zone if it claims one.
    marks_end: True if its maker writes the time at which the recording ended, as Android does.
    length: the length that it declares, or zero.
    """

    created: datetime | None = None
    marks_end: bool = False
    length: timedelta = timedelta()


def read_metadata(source: Source) -> Metadata:
    """Return a file's metadata. One that cannot be opened has none, and neither has a pipe, which is left unread."""
    if source.suffix not in VIDEO_SUFFIXES | SOUND_SUFFIXES or not os.path.isfile(source.location):  # noqa: PTH113
        return Metadata()
    try:
        with closing(open_container(source)) as container:
            # FFmpeg joins the values of a tag that is there twice.
            tags = {name.lower(): text.partition(";")[0] for name, text in container.metadata.items()}
            length = timedelta(seconds=min(max(container.duration or 0, 0) / av.time_base, 1e8))
    except InputError:
        return Metadata()
    for tag in _TIME_TAGS:
        with suppress(ValueError):
            if ":" in tags.get(tag, "") and FIRST_YEAR <= (created := datetime.fromisoformat(tags[tag])).year < 2100:
                by_android = any(name.startswith("com.android.") for name in tags)
                return Metadata(created, by_android and tag == "creation_time", length)
    return Metadata(length=length)
