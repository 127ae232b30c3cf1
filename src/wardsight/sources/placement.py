"""A placement says when and where a source was recorded."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Placement:
    """A Placement puts a source's events at real times, and in a room.

    room: the name under which its rates are given.
    camera: tells the room's cameras apart. Recordings of one camera count once where they overlap.
    start: the time of its first frame, in UTC. It is None if that is unknown, or if the frames carry their own times.
    doubt: why the time in its name or its metadata was not taken, in a line for the user.
    """

    room: str
    camera: str
    start: datetime | None = None
    doubt: str | None = None
