"""This rule tells a disinfection robot what to do. Ultraviolet light harms people, so all doubt means waiting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from wardsight.actions.activity import Activity
from wardsight.room.monitor import RoomState, RoomStatus

Action = Literal["defer", "proceed", "prioritise"]
Basis = Literal["picture", "video"]


@dataclass(frozen=True)
class Advice:
    """This is what a disinfection robot should do about one place, and why.

    people: those in view, and those lost within the room.
    activity, confidence: what calls for cleaning, or else what was last seen, if anything was recognised.
    basis: `picture` means that nothing is known of what came before.
    soiled: True if the place is to be cleaned first, once it is empty.
    state: the room's. Only a `clear` room is entered.
    """

    source: str
    advice: Action
    activity: str | None
    confidence: float | None
    people: int
    reason: str
    basis: Basis
    soiled: bool = False
    state: RoomState = "unknown"

    def to_json(self) -> dict[str, Any]:
        """Return the advice as `--json` prints it."""
        return dict(vars(self))


def advice_for(
    source: str,
    room: RoomStatus,
    basis: Basis,
    soiled: Sequence[Activity] = (),
    last_activity: Activity | None = None,
    masked: float = 0.0,
) -> Advice:
    """Return the advice for a room.

    soiled: the contaminating activities and events since it was last cleaned.
    masked: the share of the picture that is masked, where someone would not be seen.
    """
    labels = ", ".join(dict.fromkeys(activity.label for activity in soiled))
    action: Action
    if room.state != "clear":
        action, reason = "defer", _why_wait(room) + (f"; clean here first afterwards ({labels})" if soiled else "")
    elif soiled:
        action, reason = "prioritise", f"nobody is in view, and this happened here: {labels}"
    else:
        action, reason = "proceed", "nobody is in view"
    if masked and action != "defer":
        reason += f"; {max(masked, 0.01):.0%} of the picture is masked"
    if basis == "picture":
        reason += " (from one picture)"
    named = max(soiled, key=lambda activity: activity.confidence, default=last_activity)
    label, confidence = (named.label, round(named.confidence, 3)) if named else (None, None)
    return Advice(source, action, label, confidence, room.people + room.lost, reason, basis, bool(soiled), room.state)


def _why_wait(room: RoomStatus) -> str:
    if room.people:
        return f"{_people_are(room.people)} present"
    if room.lost:
        lost = f"{_people_are(room.lost)} out of sight, and not seen to leave"
        return f"{room.fault}; {lost}" if room.fault else lost
    assert room.doubt
    return room.doubt


def _people_are(count: int) -> str:
    return "1 person is" if count == 1 else f"{count} people are"
