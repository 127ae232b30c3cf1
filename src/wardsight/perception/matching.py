"""This module decides which of the detector's boxes is which known person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.perception.appearance import Lighting, appearance_of
from wardsight.perception.detector import SURE
from wardsight.perception.person import Person
from wardsight.perception.tracker_settings import TrackerSettings

_BARELY = 0.01  # a fit that allows a match, but yields to any other


@dataclass(frozen=True)
class Candidates:
    """This record holds the n boxes in one frame that may be matched to people.

    xyxy: (n, 4) boxes.
    appearances: (n, bins) as `appearance_of` gives them.
    """

    tick: int
    xyxy: Floats
    appearances: Floats
    lighting: Lighting

    @staticmethod
    def of(frame: Frame, xyxy: Floats) -> Candidates:
        """Describe these boxes in a frame."""
        appearances = np.array([appearance_of(frame.pixels, box) for box in xyxy])
        return Candidates(frame.tick, xyxy, appearances, Lighting.of(frame.pixels))


def match(
    people: Sequence[Person], candidates: Candidates, scores: Floats, settings: TrackerSettings
) -> dict[int, Person]:
    """Return the person whom each matched box shows, by the box's index.

    As in ByteTrack, sure boxes are given out first, and faint ones only keep up with people who are in sight. A last
    round finds people who are not where they were expected.
    """
    sure = scores >= SURE
    recent = [person for person in people if person.is_recent(candidates.tick)]
    in_sight = [person for person in people if person.number and not person.hidden]
    without_pose = [person for person in people if person.number and not person.pose]
    rounds = [
        (overlap_fit, sure, recent),
        (overlap_fit, ~sure, in_sight),
        (return_fit, scores >= settings.min_return_score, without_pose),
    ]
    matched: dict[int, Person] = {}
    for fit, offered, eligible in rounds:
        waiting = [person for person in eligible if person not in matched.values()]
        free = [int(index) for index in np.flatnonzero(offered) if index not in matched]
        if waiting and free:
            fits = np.array([fit(person, candidates, settings)[free] for person in waiting])
            matched |= {free[column]: waiting[row] for row, column in best_pairs(fits)}
    return matched


def overlap_fit(person: Person, candidates: Candidates, settings: TrackerSettings) -> Floats:
    """Return how well each box fits someone who was seen a moment ago. Zero or less rules it out."""
    predicted, xyxy = person.predicted_box(candidates.tick), candidates.xyxy
    # A pose's box lacks the hidden limbs and the detector's may not, so one may also lie within the other.
    overlap = settings.iou_weight * boxes.iou(predicted, xyxy) + (1 - settings.iou_weight) * boxes.nested(
        predicted, xyxy
    )
    likeness = settings.appearance_weight * (_similarity(person, candidates, settings) - settings.neutral_similarity)
    fit = np.where(overlap > settings.min_overlap, overlap + likeness - _size_change(predicted, xyxy), 0)
    if person.pose is None:
        return fit
    # Colours change when someone turns round or steps into shadow. A pose followed into the box outweighs that.
    followed = boxes.iou(person.box, xyxy) > settings.followed_iou
    followed |= boxes.covered(person.box, xyxy) > settings.followed_cover
    return np.where(followed, np.maximum(fit, _BARELY), fit)


def return_fit(person: Person, candidates: Candidates, settings: TrackerSettings) -> Floats:
    """Return how well each box fits someone who may have moved unseen, or fallen. Zero or less rules it out.

    The box must be near enough, about as large, and dressed alike.
    """
    size, centres = boxes.extent(person.box).max(), boxes.centre(candidates.xyxy)
    from_course = np.linalg.norm(centres - boxes.centre(person.predicted_box(candidates.tick)), axis=-1) / size
    from_last_place = np.linalg.norm(centres - boxes.centre(person.box), axis=-1) / size
    distance = np.minimum(from_course, from_last_place + settings.stopped_penalty)
    seconds_away = min((candidates.tick - person.placed_at) / FPS, settings.max_return_seconds)
    if not person.lighting.matches(candidates.lighting, settings.lighting):
        seconds_away = settings.max_return_seconds  # wherever they were placed in the dark is only a guess
    reach = settings.return_reach + settings.return_reach_per_second * seconds_away
    recent = person.is_recent(candidates.tick)
    needed = settings.min_recent_return_similarity if recent else settings.min_return_similarity
    fit = (
        _similarity(person, candidates, settings)
        - needed
        + settings.return_distance_weight * (0.5 - distance / reach)
        - settings.return_size_weight * _size_change(person.box, candidates.xyxy)
    )
    return np.where(distance < reach, fit, 0)


def best_pairs(fits: Floats) -> list[tuple[int, int]]:
    """Return the pairs of rows and columns, each used once, with the highest sum of positive fits."""
    rows, columns = linear_sum_assignment(np.maximum(fits, 0), maximize=True)
    return [(row, column) for row, column in zip(rows, columns, strict=True) if fits[row, column] > 0]


def _similarity(person: Person, candidates: Candidates, settings: TrackerSettings) -> Floats:
    """Return how alike each box's colours are to a person's, from 0 to 1."""
    if person.lighting.matches(candidates.lighting, settings.lighting):
        return candidates.appearances @ person.appearance
    return np.full(len(candidates.xyxy), settings.unknown_similarity)


def _size_change(box: Floats, xyxy: Floats) -> Floats:
    """Return the absolute log ratio of the longer sides, which stays small when someone lies down."""
    return np.abs(np.log(boxes.extent(xyxy).max(1) / boxes.extent(box).max()))
