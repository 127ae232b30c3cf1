"""A picture's scene graph is built from detected boxes and poses. Rules stand in for a learnt model of relations."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from wardsight.actions.features.scene_graph import MIN_SCORE, Relation, SceneGraph, SceneObject, graph_beside
from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.perception.detector import DETECTOR
from wardsight.perception.picture import Picture, Reader
from wardsight.perception.pose import POSE_ESTIMATOR, Pose
from wardsight.perception.posture import posture_of
from wardsight.runtime.cache import digest_of

RIDDEN = {"bicycle", "motorcycle", "horse", "skateboard", "surfboard", "skis", "snowboard"}
SEATS = {"chair", "couch", "bench", "bed", "toilet"}
SURFACES = SEATS | {"dining table"}


@dataclass(frozen=True)
class RelationSettings:
    """These thresholds decide the relations. docs/methods/scenefusion.md was measured with them.

    A `_share` is of a box's area that another box covers.
    """

    max_objects: int = 16
    max_poses: int = 3
    reach_metres: float = 0.15
    """A hand this near to something is at it."""
    near_margin: float = 0.15
    """Two boxes are next to each other if they meet once one is grown by this much."""
    resting_share: float = 0.3
    touching_share: float = 0.5
    carried_share: float = 0.8
    max_held_size: float = 0.4
    """An object can be held if its area is under this share of the person's."""
    lying_aspect: float = 1.4
    """A person without a pose lies if their box is this many times as wide as it is tall."""


RELATIONS = RelationSettings()
UNCAPPED = replace(RELATIONS, max_objects=100, max_poses=100)
"""The detector finds no more objects than this."""


def graph_of(picture: Picture, capped: bool = True) -> SceneGraph:
    """Return the user's own graph of this picture if there is one, and otherwise the detected one.

    capped: True to detect only the surest objects, and the poses of only the largest people.
    """
    own = picture.file and graph_beside(picture.file)
    return own or SceneGraph.model_validate_json(picture.read_by(_reader(RELATIONS if capped else UNCAPPED)).tobytes())


def scene_graph(pixels: Pixels, caps: RelationSettings = RELATIONS) -> SceneGraph:
    """Detect a picture's objects and its largest people's poses, and relate them."""
    found, names = DETECTOR.detect_things(pixels, MIN_SCORE)
    names = names[: caps.max_objects]
    xyxy = found.xyxy[: caps.max_objects]
    people = [place for place in np.argsort(-boxes.area(xyxy)).tolist() if names[place] == "person"]
    poses = {place: pose for place in people[: caps.max_poses] if (pose := POSE_ESTIMATOR.find(pixels, xyxy[place]))}
    return graph_from_detections(names, xyxy, found.scores, poses, (pixels.shape[1], pixels.shape[0]))


def graph_from_detections(
    names: list[str], xyxy: Floats, scores: Floats, poses: dict[int, Pose], size: tuple[int, int]
) -> SceneGraph:
    """Relate detected objects by rules.

    xyxy: (objects, 4) boxes in pixels. poses: by the index of each person who has one. size: width and height.
    """
    things: list[SceneObject] = []
    relations: list[Relation] = []

    def add(name: str, box: Floats, score: float) -> int:
        things.append(
            SceneObject(name=name, box=tuple((box / np.tile(size, 2)).round(3).tolist()), score=round(score, 3))
        )
        return len(things) - 1

    def link(one: int, predicate: str, other: int) -> None:
        score = min(things[one].score, things[other].score)
        relations.append(Relation(subject=one, predicate=predicate, object=other, score=score))

    postures = {place: "" for place, name in enumerate(names) if name == "person"}
    postures |= {place: posture_of(pose.joints, pose.metre) for place, pose in poses.items()}
    for place, name in enumerate(names):
        add(f"{postures.get(place, '')} {name}", xyxy[place], float(scores[place]))
    for one, other in itertools.permutations(range(len(names)), 2):
        pair = xyxy[one], xyxy[other]
        if one in postures and other not in postures:
            predicate = _person_to_object(names[other], *pair, postures[one], poses.get(one))
        elif one in postures:
            predicate = _person_to_person(*pair, poses.get(one)) if one < other or one in poses else None
        else:
            predicate = "on" if names[other] in SURFACES and other not in postures and _rests_on(*pair) else None
        if predicate:
            link(one, predicate, other)
    for person, pose in poses.items():
        for predicate, name, point in _gestures(pose):
            box = np.tile(point, 2) + np.array([-1, -1, 1, 1]) * 0.06 * pose.metre
            link(person, predicate, add(name, box, float(scores[person])))
    return SceneGraph(objects=things, relations=relations)


def _hands(pose: Pose | None) -> Floats:
    """Return the (hands, 2) positions of the hands that are seen."""
    if not pose:
        return np.zeros((0, 2))
    hands = (pose.joints[joints.WRISTS] + pose.joints[joints.INDEXES]) / 2
    return hands[hands[:, 3] >= joints.SEEN, :2]


def _touches(pose: Pose | None, box: Floats) -> bool:
    hands = _hands(pose)
    return bool(
        pose
        and (
            np.linalg.norm(hands - np.clip(hands, box[:2], box[2:]), axis=1) < RELATIONS.reach_metres * pose.metre
        ).any()
    )


def _rests_on(box: Floats, support: Floats) -> bool:
    return bool(boxes.covered(box, support) > RELATIONS.resting_share and boxes.centre(box)[1] < support[3])


def _near(box: Floats, other: Floats) -> bool:
    return bool(boxes.shared_area(boxes.grown(box, RELATIONS.near_margin), other) > 0)


def _person_to_object(name: str, person: Floats, thing: Floats, posture: str, pose: Pose | None) -> str | None:
    below = boxes.nested(person, thing) > RELATIONS.resting_share and thing[3] > boxes.centre(person)[1]
    if name in RIDDEN and below:
        return "riding"
    if name in SEATS and below and posture != "standing":
        width, height = boxes.extent(person)
        return (
            "lying on"
            if posture == "lying" or (not posture and width > RELATIONS.lying_aspect * height)
            else "sitting on"
        )
    if name == "tie" and boxes.covered(thing, person) > RELATIONS.carried_share:
        return "wearing"
    small = boxes.area(thing) < RELATIONS.max_held_size * boxes.area(person)
    if _touches(pose, thing) or (
        small and not len(_hands(pose)) and boxes.covered(thing, person) > RELATIONS.carried_share
    ):
        return "holding" if small else "touching"
    return "next to" if _near(person, thing) else None


def _person_to_person(person: Floats, other: Floats, pose: Pose | None) -> str | None:
    alike = 0.4 < boxes.area(person) / (boxes.area(other) + 1) < 2.5
    if alike and (boxes.nested(person, other) > RELATIONS.touching_share or _touches(pose, boxes.grown(other, -0.1))):
        return "touching"
    return "next to" if _near(person, other) else None


def _gestures(pose: Pose) -> list[tuple[str, str, Floats]]:
    """List the parts of the body that are doing something, as their relation to the person, name and position."""
    hands = _hands(pose)
    xy = pose.joints[:, :2]
    reach = RELATIONS.reach_metres * pose.metre
    mouth, found = xy[joints.MOUTH].mean(0), []
    for hand in hands:
        to_ear = np.linalg.norm(xy[joints.EARS] - hand, axis=1).min()
        to_mouth = np.linalg.norm(mouth - hand)
        if min(to_ear, to_mouth) < reach:
            found.append(("touching", "ear" if to_ear < to_mouth else "mouth", hand))
        elif hand[1] < xy[joints.SHOULDERS, 1].min():
            found.append(("raising", "raised arm", hand))
        elif abs(hand[0] - xy[joints.SHOULDERS, 0].mean()) > 3 * reach:
            found.append(("reaching with", "outstretched arm", hand))
    if len(hands) == 2 and np.linalg.norm(hands[0] - hands[1]) < reach:
        found.append(("has", "hands together", hands.mean(0)))
    ankles = pose.joints[joints.ANKLES]
    if (ankles[:, 3] >= joints.SEEN).all() and np.linalg.norm(ankles[0, :2] - ankles[1, :2]) > 3 * reach:
        found.append(("has", "striding legs", ankles[:, :2].mean(0)))
    return found


def _reader(caps: RelationSettings) -> Reader:
    return Reader(
        f"graph-1-{DETECTOR.name}-{POSE_ESTIMATOR.name}-{digest_of(caps, MIN_SCORE)}",
        lambda pixels: np.frombuffer(scene_graph(pixels, caps).model_dump_json().encode(), np.uint8),
    )
