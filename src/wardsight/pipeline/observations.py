"""These are the observations that flow down the pipeline, beside the records in `core.records`.

Each stage passes on what it is given, in order, and adds observations of its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wardsight.actions.activity import Activity
from wardsight.actions.joining import Joined
from wardsight.actions.recogniser import Scores, Verdict
from wardsight.core.arrays import Floats
from wardsight.core.frame import Frame
from wardsight.core.heard import Heard
from wardsight.core.people import People
from wardsight.core.positions import Position
from wardsight.core.records import Disconnected, Record
from wardsight.perception.person_search import SearchResult


@dataclass(frozen=True)
class Opened:
    """The source has been opened. This is the first observation of every source that could be.

    live: True if it runs in real time and has no end.
    seconds: the length that a recording declares, if it does.
    """

    live: bool
    seconds: float | None = None


@dataclass(frozen=True)
class Seen:
    """One frame has been analysed.

    people: who is in it. `people.fault` says why the frame cannot be judged, if it cannot.
    frame: the picture, or None for saved tracks.
    delay: seconds since a live source delivered the picture.
    positions: each person's body position, by their number, if the pipeline reads positions.
    lost: the last box, in shares of the picture, of those in `positions` whom the tracker no longer has.
    things: the box, in shares too, of each track that has been taken out of `people` as a thing.
    listening: True if the source's sound is being listened to, and its microphone is not silent.
    """

    people: People
    frame: Frame | None = None
    delay: float = 0.0
    positions: Mapping[int, Position] = field(default_factory=dict)
    lost: Mapping[int, Floats] = field(default_factory=dict)
    things: Mapping[int, Floats] = field(default_factory=dict)
    listening: bool = False


@dataclass(frozen=True)
class Judged:
    """Every bout that sight will find before this tick has had its `Verdict`."""

    tick: int


@dataclass(frozen=True)
class Searched:
    """A picture in which the tracker has nobody has been searched for people who keep still.

    tick: that of the picture, which on a live source is a little before the latest frame.
    rearranged: True if the room looks different from the last time that a search showed it to be empty.
    """

    tick: int
    result: SearchResult
    rearranged: bool = False


@dataclass(frozen=True)
class NeverAPerson:
    """A track has turned out to be a thing that never moved, so nobody is lost when it vanishes from the stream."""

    number: int


@dataclass(frozen=True)
class ActivitySample:
    """One person's activity has been classified.

    box: that person's, in shares of the picture.
    confirmed: True once two samples in a row show this contaminating activity.
    """

    activity: Activity
    box: Floats
    confirmed: bool


@dataclass(frozen=True)
class Problem:
    """A stage has a lasting problem that someone should know of, or no longer has it.

    stage: names the stage. A later problem of the same stage replaces this one.
    text: one line for the user, or None once the problem is over.
    """

    stage: str
    text: str | None


Observation = (
    Opened | Seen | Heard | Searched | NeverAPerson | ActivitySample | Problem | Scores | Verdict | Judged | Joined
    | Disconnected | Record
)  # fmt: skip
