"""The rule that tells a disinfection robot what to do. Ultraviolet light harms people, so all doubt means waiting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

Action = Literal["defer", "proceed", "prioritise"]
Basis = Literal["picture", "video"]


@dataclass(frozen=True)
class Activity:
    label: str
    confidence: float


@dataclass(frozen=True)
class Situation:
    """people: in view. lost: out of sight, but not seen to leave. doubt: why the picture cannot show that it is empty.
    activity: the last that was seen. soiled: the activities and events since the place was last cleaned that soil it.
    """

    people: int = 0
    lost: int = 0
    doubt: str | None = None
    activity: Activity | None = None
    soiled: Sequence[Activity] = ()


@dataclass(frozen=True)
class Advice:
    """people: those in view, and those lost within the room.
    activity, confidence: what calls for cleaning, or else what was last seen, if anything was recognised.
    basis: `picture` means that nothing is known of what came before. soiled: it is to be cleaned first, once empty.
    """

    source: str
    advice: Action
    activity: str | None
    confidence: float | None
    people: int
    reason: str
    basis: Basis
    soiled: bool = False

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def advice_for(source: str, now: Situation, basis: Basis) -> Advice:
    action, reason = _rule(now)
    if now.soiled and action == "defer":
        reason += f"; clean here first afterwards ({_labels(now.soiled)})"
    if basis == "picture":
        reason += " (from one picture)"
    told = max(now.soiled, key=lambda each: each.confidence, default=now.activity)
    label, confidence = (told.label, round(told.confidence, 3)) if told else (None, None)
    return Advice(source, action, label, confidence, now.people + now.lost, reason, basis, bool(now.soiled))


def _rule(now: Situation) -> tuple[Action, str]:
    if now.people:
        return "defer", f"{_count(now.people)} present"
    if now.lost:
        return "defer", f"{_count(now.lost)} out of sight, and not seen to leave"
    if now.doubt:
        return "defer", now.doubt
    if now.soiled:
        return "prioritise", f"nobody is in view, and this happened here: {_labels(now.soiled)}"
    return "proceed", "nobody is in view"


def _count(people: int) -> str:
    return "1 person is" if people == 1 else f"{people} people are"


def _labels(activities: Sequence[Activity]) -> str:
    return ", ".join(dict.fromkeys(each.label for each in activities))
