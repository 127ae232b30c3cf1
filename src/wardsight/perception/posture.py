"""This module tells whether someone stands, sits or lies, from one pose."""

from dataclasses import dataclass
from typing import Literal

from wardsight.core import joints
from wardsight.core.arrays import Floats

Posture = Literal["standing", "sitting", "lying", ""]


@dataclass(frozen=True)
class PostureSettings:
    """These numbers part the postures. They were set by hand.

    min_lying_slope: how many times further across than down the trunk runs in someone who lies.
    max_sitting_drop: metres by which the knees may be below the hips in someone who sits.
    """

    min_lying_slope: float = 1.3
    max_sitting_drop: float = 0.22


POSTURE_SETTINGS = PostureSettings()


def posture_of(pose: Floats, metre: float) -> Posture:
    """Return the posture of a (33, 4) pose as in `People`, or "" for someone upright whose legs are hidden."""
    head, shoulders, hips, knees = (
        pose[part].mean(0) for part in ([joints.NOSE], joints.SHOULDERS, joints.HIPS, joints.KNEES)
    )
    trunk = hips - shoulders if hips[3] >= joints.SEEN else shoulders - head
    across, down = trunk[:2]
    if abs(across) > POSTURE_SETTINGS.min_lying_slope * down:
        return "lying"
    if knees[3] < joints.SEEN:
        return ""
    return "sitting" if knees[1] - hips[1] < POSTURE_SETTINGS.max_sitting_drop * metre else "standing"
