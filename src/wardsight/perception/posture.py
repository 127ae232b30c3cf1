"""Whether someone stands, sits or lies, from one pose."""

from typing import Literal

from wardsight.core import joints
from wardsight.core.arrays import Floats

Posture = Literal["standing", "sitting", "lying", ""]


def posture_of(pose: Floats, metre: float) -> Posture:
    """Empty for someone upright whose legs are hidden."""
    head, shoulders, hips, knees = (
        pose[part].mean(0) for part in ([joints.NOSE], joints.SHOULDERS, joints.HIPS, joints.KNEES)
    )
    across, down = (hips - shoulders if hips[3] >= joints.SEEN else shoulders - head)[:2]
    if abs(across) > 1.3 * down:
        return "lying"
    if knees[3] < joints.SEEN:
        return ""
    return "sitting" if knees[1] - hips[1] < 0.22 * metre else "standing"
