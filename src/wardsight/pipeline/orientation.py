"""This stage notices a picture that lies on its side or upside down, in which no action can be recognised."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from wardsight.actions.model import Model
from wardsight.core import joints
from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.records import Disconnected
from wardsight.perception import orientation
from wardsight.pipeline.observations import Observation, Opened, Problem, Seen

log = logging.getLogger(__name__)

STAGE = "orientation"


@dataclass(frozen=True)
class OrientationSchedule:
    """These are the ticks between checks of a picture in which nobody has yet been seen upright.

    first: gives the tracker time to find someone upright, which spares most sources any check.
    """

    first: int = FPS
    to_confirm: int = FPS // 2
    with_people: int = 10 * FPS
    without_people: int = 300 * FPS


SCHEDULE = OrientationSchedule()


def check_orientation(stream: Iterable[Observation], model: Model, source: str) -> Iterator[Observation]:
    """Mark frames as `turned`, and add a `Problem` that names the rotation, while two checks in a row agree on one."""
    if not set(orientation.NETWORKS) <= set(model.picture_networks):  # it is not worth a download of its own
        yield from stream
        return
    live = seen_upright = False
    checked: int | None = None
    suspected: int | None = None
    rotation: int | None = None
    for observation in stream:
        if isinstance(observation, Opened):
            live = observation.live
        elif isinstance(observation, Disconnected):  # the camera may have been moved, or set otherwise
            seen_upright = False
        elif isinstance(observation, Seen) and observation.frame and not observation.people.fault:
            people = observation.people
            seen_upright = seen_upright or _someone_is_upright(people)
            due = SCHEDULE.first if checked is None else checked + _pause(suspected, rotation, people)
            # Someone who lies looks upright in a turned picture, so that ends no suspicion.
            if people.tick >= due and (suspected or rotation or not seen_upright):
                answer = orientation.likely_rotation(observation.frame.pixels)
                if answer == suspected and answer != rotation:
                    rotation, text = answer, _advice(answer) if answer else None
                    if live and text:
                        log.warning("%s: %s", source, text)
                    yield Problem(STAGE, text)
                suspected, checked = answer, people.tick
            if rotation:
                observation = replace(observation, people=replace(people, fault="turned"))
        yield observation


def _pause(suspected: int | None, rotation: int | None, people: People) -> int:
    if suspected != rotation:
        return SCHEDULE.to_confirm
    return SCHEDULE.with_people if rotation or len(people.ids) else SCHEDULE.without_people


def _advice(degrees: int) -> str:
    return (
        f"the picture seems to be turned: try --rotate {degrees}, or a camera's rotate = {degrees}."
        " If it is upright as it is, a rotation of 0 turns this check off"
    )


def _someone_is_upright(people: People) -> bool:
    trunks = people.poses[:, joints.HIPS, :2].mean(1) - people.poses[:, joints.SHOULDERS, :2].mean(1)
    across, down = trunks[people.readable].T
    return bool((down > 2 * abs(across)).any())
