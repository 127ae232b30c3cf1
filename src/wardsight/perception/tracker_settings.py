"""This module holds the numbers of the tracker and its parts. They are all part of the feature cache's key.

Times are in ticks, and sizes are shares of a box or of the picture, unless a field says otherwise.
"""

from dataclasses import dataclass

from wardsight.core.frame import FPS


@dataclass(frozen=True)
class MotionSettings:
    """These numbers say which changes in a thumbnail count as movement. They were set by hand."""

    min_change: int = 14
    """Grey levels by which a blurred pixel must differ: above sensor noise and compression flicker."""
    min_floor_change: int = 50
    """The same below someone's feet, where a polished floor shows their reflection, and any floor their shadow."""
    min_changed_share: float = 0.0012
    """The share of the picture that must differ: about half of the smallest person whom the detector finds."""
    min_changed_in_box: float = 0.08
    """The share of a box that must differ for its person to have moved."""
    limb_margin: float = 0.2
    """How far around their box a person explains changes, since limbs swing."""
    min_shake_change: int = 6
    min_shaken_share: float = 0.004
    """The camera may have moved if this share of the picture, away from people, changes so much in one frame."""


@dataclass(frozen=True)
class LightingSettings:
    """These numbers say when the light, or the camera's mode, has changed too much for colours to be compared.

    The first two are about half a bin of the appearance histogram. They were set by hand, and then
    checked on training clips, as they are and switched to grey or to another exposure midway.
    """

    max_brightness_step: float = 0.12
    """The most that the logarithm of the picture's brightness may change."""
    max_tint_step: float = 5.0
    """The most that the picture's median Cr or Cb may change, in levels."""
    grey_saturation: float = 2.0
    """A picture is grey if no part's Cr or Cb lies this far from the median, and coloured from twice as far."""
    recovery_step: float = 0.7
    """A jump this large, a doubling, may end a blackout, so anyone without a pose is looked for at once."""


@dataclass(frozen=True)
class ScheduleSettings:
    """These numbers are mostly the pauses between runs of the detector.

    They were chosen for the small detector, on crowds pasted together from training clips (`benchmarks/crowds.py`).
    """

    urgent: int = 2
    """Someone has just lost their pose, or is yet to be confirmed."""
    busy: int = 2
    """People pass each other, or something has begun to move."""
    crowd_size: int = 3
    crowd_factor: float = 1.0
    """From `crowd_size` people on, someone is always passing or losing a pose, so those two pauses are longer."""
    unexplained_motion: int = 10
    """Movement goes on in which the detector has found nobody new, `max_fruitless_runs` times in a row."""
    max_fruitless_runs: int = 2
    background_motion: int = 3 * FPS
    """That movement stays in one place, as on a screen or in a curtain."""
    unposed: int = 5 * FPS
    """Everyone is accounted for, but some only by a box."""
    routine: int = 15 * FPS
    """Everyone is followed by their pose."""
    empty: int = 300 * FPS
    """Nobody is there, and the picture is as it was at the last run."""
    full_search_interval: int = 5 * FPS
    """A run searches the whole picture if none has for this long."""
    min_pixels_to_crop: float = 1.3 * 288 * 480
    """A smaller picture is always searched whole, since the detector would enlarge a part of it again."""
    search_margin: float = 0.12
    """How far around people and movement a partial search reaches."""


@dataclass(frozen=True)
class SecondOpinionSettings:
    """These numbers say when the large detector checks the small one. They were set by hand."""

    patience: int = 8
    """How long the small detector is given to clear up a doubt that is not pressing."""
    routine: int = 15 * FPS
    """The large detector joins any run that comes this long after its last."""
    burst: int = 4
    pause: int = 2 * FPS
    """It may run `burst` times in a row, but on average only once in this time."""
    crowd_pause: int = 10 * FPS
    """That time in a crowd. A pressing doubt may be settled this much sooner than the average allows."""
    min_support: float = 0.5
    """It refutes a box unless this much of it lies within one of its own."""
    same_place: float = 0.6
    """Boxes that overlap a refuted one by more are ignored, until the large detector sees someone there."""
    max_refuted: int = 40


@dataclass(frozen=True)
class PoseCacheSettings:
    """These numbers say when a pose need not be read again. They were set by hand."""

    max_age: int = FPS
    """How long a pose is kept while the picture of it does not change."""
    max_change: int = 12
    """Grey levels by which no part of that picture may differ."""
    max_shaken_change: int = 24
    """The same if the camera has moved since, as the picture is then blurred and compressed anew."""
    active_ticks: int = FPS // 2
    """How long every frame is read after any of the three signs of an action below."""
    raised_wrist: float = 0.25
    """A wrist comes within so many metres of the shoulders' height, with more than `min_wrist_confidence`."""
    near_face: float = 0.3
    """In a crowd the only sign is a wrist within so many metres of the nose, since far, half hidden poses jitter."""
    min_wrist_confidence: float = 0.2
    nod: float = 0.02
    """The nose moves so many metres against the shoulders in one tick."""
    drop: float = 0.035
    """The shoulders move so many metres up or down in one tick."""


@dataclass(frozen=True)
class TrackerSettings:
    """These numbers say how people are followed, matched to boxes, and forgotten.

    They were chosen on crowds pasted together from training clips (`benchmarks/crowds.py`).
    """

    # Starting and ending tracks.
    min_nested_score: float = 0.98
    """The score that a newcomer needs if over `max_nesting` of their box and someone else's coincide."""
    max_nesting: float = 0.75
    min_certain_score: float = 0.94
    min_travel: float = 0.15
    """Someone whom only the small detector has seen counts with a pose, and this score or so many lengths of travel."""
    max_misses: int = 2
    """Runs of the detector in a row that must miss someone before they count as hidden."""
    max_misses_with_pose: int = 4
    """The same for someone with a pose: the detector misses people on the floor whom the pose model still follows."""
    min_share_in_picture: float = 0.5
    """Someone with less of their box in the picture counts as hidden."""
    memory: int = 5 * FPS
    """How long someone hidden keeps their number."""
    memory_at_edge: int = FPS + FPS // 2
    """The same for someone last seen at the picture's edge, who has probably left: the next to enter is another."""
    side_margin: float = 0.02
    end_margin: float = 0.15
    """A box is at the edge if it reaches into `side_margin`, or lies wholly within this of the top or bottom."""
    min_leaving_speed: float = 0.015
    """The share of their height that someone at the edge must move outwards in a tick to be leaving."""

    # Predicting where people go.
    recent: int = FPS
    """How long after they were last placed someone is still looked for by overlap."""
    max_prediction: int = 3 * FPS
    """How long someone's velocity is trusted."""
    velocity_decay: float = 0.9
    """The share of the old velocity that is kept after one tick."""
    min_passing_overlap: float = 0.15
    """People are passing each other if more of one's box lies within the other's."""
    passing_trust: float = 0.45
    """How far a box corrects the course of someone who is passing, since such boxes are cut off or merged."""
    max_course_error: float = 0.2
    """How far the pose of someone who is passing may lie from their course."""

    # Keeping poses with their owners.
    min_pose_step_iou: float = 0.1
    """A pose must overlap its owner's last box by more."""
    min_pose_iou: float = 0.5
    """A pose that overlaps its owner's detection less is sought afresh."""
    min_pose_cover: float = 0.6
    """If none is found then, the old pose is kept only if this much of it lies within the detection."""
    min_search_pause: int = 3
    max_search_pause: int = 2 * FPS
    """After a search for a pose fails, the next waits for the first time, which then doubles up to the second."""
    max_search_cover: float = 0.4
    """No pose is sought for someone if more of their box lies behind someone who has one."""
    same_body_metres: float = 0.12
    """Two poses are of one body if their trunks lie closer."""

    # Matching boxes to people who were seen a moment ago.
    iou_weight: float = 0.75
    """Overlap is this much intersection over union, and for the rest the share of one box within the other."""
    min_overlap: float = 0.25
    appearance_weight: float = 2.5
    neutral_similarity: float = 0.6
    """An appearance that is more alike speaks for a match, and one that is less alike against it."""
    followed_iou: float = 0.5
    followed_cover: float = 0.85
    """A pose that overlaps a box by `followed_iou`, or lies this far within it, may have it whatever its colours."""
    appearance_update: float = 0.3
    """The weight of each new detection in someone's appearance."""
    unknown_similarity: float = 0.8
    """The similarity that is assumed across a change of lighting, so that place and size decide. Set by hand."""

    # Matching boxes to people who may have moved unseen, or fallen. Distances are in lengths of their box.
    min_return_score: float = 0.7
    return_reach: float = 0.7
    return_reach_per_second: float = 0.3
    max_return_seconds: float = 2.0
    """The reach stops growing after this long."""
    stopped_penalty: float = 0.1
    """This is added to the distance from where they were, as against where their course leads."""
    min_recent_return_similarity: float = 0.45
    min_return_similarity: float = 0.65
    return_distance_weight: float = 0.25
    return_size_weight: float = 0.15

    motion: MotionSettings = MotionSettings()
    lighting: LightingSettings = LightingSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    second_opinion: SecondOpinionSettings = SecondOpinionSettings()
    pose_cache: PoseCacheSettings = PoseCacheSettings()


TRACKER_SETTINGS = TrackerSettings()
LARGE_DETECTOR_SETTINGS = TrackerSettings(schedule=ScheduleSettings(busy=4, crowd_factor=1.5))
"""These suit a tracker that has no small detector."""
