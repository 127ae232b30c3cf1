"""This module tells whether someone stands, sits or lies from one pose, which cannot show what they lie on."""

from dataclasses import dataclass
from typing import Literal

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats
from wardsight.core.positions import Position
from wardsight.core.window import Sighting

Posture = Literal["standing", "sitting", "lying", ""]


@dataclass(frozen=True)
class PostureSettings:
    """These numbers part the postures. The first two were set by hand, and the rest on UR Fall's training clips.

    min_lying_slope: how many times further across than down the trunk runs in someone who lies.
    max_sitting_drop: metres by which the knees may be below the hips in someone who sits.
    lying_box, upright_box: without a pose, the least width over height of someone down, and its inverse when up.
    low_hips: metres above the ankles below which the hips are on the floor. Bending over keeps them higher.
    flat_box: with a pose, the height over width below which someone is down wherever their hips are.
    """

    min_lying_slope: float = 1.3
    max_sitting_drop: float = 0.22
    lying_box: float = 1.4
    upright_box: float = 1.8
    low_hips: float = 0.2
    flat_box: float = 0.6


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


def position_by_pose(seen: Sighting) -> Position:
    """Return `floor` for anyone who lies or sits low, even on a bed, `upright` for anyone else, or `unknown`."""
    settings = POSTURE_SETTINGS
    width, height = boxes.extent(seen.box)
    if not seen.metre:
        if width > settings.lying_box * height:
            return "floor"
        return "upright" if height > settings.upright_box * width else "unknown"
    hips, ankles = seen.pose[joints.HIPS].mean(0), seen.pose[joints.ANKLES].mean(0)
    lying = posture_of(seen.pose, seen.metre) == "lying"
    if min(hips[3], ankles[3]) >= joints.SEEN:
        down = ankles[1] - hips[1] < settings.low_hips * seen.metre or height < settings.flat_box * width
    else:
        down = lying and width > height
    if down:
        return "floor"
    return "unknown" if lying else "upright"
