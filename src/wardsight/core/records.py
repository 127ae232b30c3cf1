"""Watching a source produces these records. Their times are seconds from the source's first frame."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from wardsight.core.arrays import Floats
from wardsight.core.frame import FAULTS, Fault
from wardsight.core.window import Window

Span = tuple[float, float]
GapReason = Fault | Literal["no pictures"]
Senses = Literal["sight", "sound", "both"]


@dataclass(frozen=True)
class Event:
    """An Event is one bout of one action by one person.

    person: None for a sound with which nobody was seen to move, for a fall by someone who was never tracked, and from
        a model that judges the picture as a whole.
    confidence: the probability that the bout is a `label`; for a cough or sneeze, that it is either.
    scores: probability by class, highest first, without the negligible ones.
    box: x1, y1, x2, y2 in pixels of the upright picture as displayed. A sound without a person has the whole picture,
        which for a file of sound alone is all zeros.
    start_utc, end_utc: set for a live source, and for a recording whose start is known.
    skeleton: (frames, 33, 3) x, y and confidence at 10 frames a second, from a little before the bout to a little
        after it. Frames without a pose have zero confidence.
    context: all that the model saw of the person to judge it.
    evidence: whether it was seen, heard, or both.
    """

    source: str
    person: int | None
    label: str
    start: float
    end: float
    confidence: float
    scores: dict[str, float]
    box: tuple[int, int, int, int]
    start_utc: datetime | None = None
    end_utc: datetime | None = None
    skeleton: Floats | None = field(default=None, repr=False, compare=False)
    context: Window | None = field(default=None, repr=False, compare=False)
    evidence: Senses = "sight"

    def to_json(self) -> dict[str, Any]:
        """Return the event as `--json` and `events.jsonl` give it."""
        fields = ("source", "person", "label", "start", "end", "confidence", "scores")
        record = {name: getattr(self, name) for name in fields} | {"box": list(self.box), "evidence": self.evidence}
        for name, utc in (("start_utc", self.start_utc), ("end_utc", self.end_utc)):
            if utc:
                record[name] = utc.isoformat(timespec="milliseconds")
        return record


@dataclass(frozen=True)
class Visit:
    """A Visit is a stretch of time in which one person was in view.

    Someone who is hidden for a while, or who stays long, has several.

    unreadable: the parts of it in which they were too small or hidden to judge.
    listened: the seconds of the other parts in which the source's microphone was listening too.
    """

    source: str
    person: int
    start: float
    end: float
    unreadable: tuple[Span, ...] = ()
    listened: float = 0.0


@dataclass(frozen=True)
class Gap:
    """A Gap is a stretch of time that was not watched, which is not the same as quiet."""

    source: str
    start: float
    end: float
    reason: GapReason = "no pictures"


@dataclass(frozen=True)
class Disconnected:
    """A live source's connection has ended, or an attempt to connect has failed. It will be tried again.

    cause: why, in words that are safe to show and that do not repeat the source's name.
    """

    cause: str


@dataclass(frozen=True)
class Summary:
    """A Summary is the last record of every source, whether it ended, failed or was stopped.

    seconds: the length of its timeline, gaps included.
    frames: the count of pictures analysed.
    dropped: the count of pictures skipped to keep up with a live source.
    people: the count of person numbers given out.
    person_seconds: the time in view, summed over people.
    unreadable_seconds: the part of that time which could not be judged.
    started: the time of its first frame, if that is known.
    notes: warnings, such as where a damaged file ends.
    error: why the source could not be watched.
    stopped: True if a recording was left before its end.
    unwatched: the seconds of its gaps, by reason, the longest first.
    listened: the seconds of its sound that were listened to, without those of a silent microphone.
    """

    source: str
    seconds: float = 0.0
    frames: int = 0
    dropped: int = 0
    people: int = 0
    person_seconds: float = 0.0
    unreadable_seconds: float = 0.0
    started: datetime | None = None
    notes: tuple[str, ...] = ()
    error: str | None = None
    stopped: bool = False
    unwatched: tuple[tuple[GapReason, float], ...] = ()
    listened: float = 0.0

    @property
    def empty(self) -> bool:
        """This is True if neither a picture nor any sound was read."""
        return not self.frames and (self.error is not None or not self.seconds)

    @property
    def warnings(self) -> list[str]:
        """The warnings are the notes, and a line for each reason for which time was not watched.

        A turned picture gets no such line, since it has a note of its own.
        """
        return [*self.notes] + [
            f"{seconds:.1f} s not watched: {'no pictures came' if reason == 'no pictures' else FAULTS[reason]}"
            for reason, seconds in self.unwatched
            if reason != "turned"
        ]


Record = Event | Visit | Gap | Summary
