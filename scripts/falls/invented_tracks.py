"""These functions invent the tracks of movements that the clips lack, most of them by retiming a real fall."""

from dataclasses import replace

import numpy as np

from wardsight.actions.falls.descents import SETTINGS, Descent
from wardsight.actions.falls.features import boxes_by_tick, main_drop
from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.window import Sighting


def from_standing(descent: Descent) -> bool:
    """Return whether someone came down a long way from their feet."""
    xyxy = boxes_by_tick(descent)
    start, end = main_drop(xyxy[:, 1])
    width, height = boxes.extent(xyxy[start])
    return bool(height > 2 * width and xyxy[end, 1] - xyxy[start, 1] > 0.4 * descent.length)


def slowed(descent: Descent, rng: np.random.Generator) -> Descent:
    """Return a slower fall. A slide from a chair or a bed can be slower than a fall from the feet."""
    factor = rng.uniform(1.3, 2) if from_standing(descent) else rng.uniform(1.5, 4)
    top = boxes_by_tick(descent)[:, 1]
    ticks = np.arange(len(top))
    times = np.cumsum(np.where(ticks <= main_drop(top)[1], factor, 1))
    return _at_places(descent, np.interp(np.arange(times[0], times[-1] + 1), times, ticks))


def sitting_down_hard(descent: Descent, rng: np.random.Generator) -> Descent:
    """Return a fall in two stages: a drop at full speed, a rest, and a slow end."""
    return _in_two_stages(descent, rng, first_stage=None)


def lying_down(descent: Descent, rng: np.random.Generator) -> Descent:
    """Return no fall: someone lowers themselves steadily to their knees, rests, and lies down."""
    return _in_two_stages(descent, rng, first_stage=rng.uniform(12, 24))


def walking_under_the_camera(descent: Descent, rng: np.random.Generator) -> Descent:
    """Return no fall: someone walks towards a high camera, and sinks ever faster over the picture's lower edge."""
    (width, height), ticks = descent.size, rng.integers(15, 45)
    progress = np.linspace(0, 1, ticks) ** rng.uniform(2, 5)
    length = height * rng.uniform(0.45, 0.9) * (1 + 0.4 * progress)
    top = height * np.interp(progress, [0, 1], [rng.uniform(0.05, 0.4), rng.uniform(0.65, 0.9)])
    half, middle = length * rng.uniform(0.13, 0.2), width * rng.uniform(0.2, 0.8)
    xyxy = np.column_stack([middle - half, top, middle + half, np.minimum(top + length, height)])
    last = descent.tick - rng.choice([0, 3])
    track = tuple(Sighting(last - ticks + 1 + row, box, 0 * descent.last.pose, 0.0) for row, box in enumerate(xyxy))
    return replace(descent, track=track, length=float(length.mean()))


def _in_two_stages(descent: Descent, rng: np.random.Generator, first_stage: float | None) -> Descent:
    """first_stage: the ticks that it takes, with a smooth start and end, or None to keep its own timing."""
    xyxy = boxes_by_tick(descent)
    start, end = main_drop(xyxy[:, 1])
    top = np.maximum.accumulate(xyxy[start : end + 1, 1])
    progress = (top - top[0]) / max(top[-1] - top[0], 1) + 1e-6 * np.arange(len(top))
    share = rng.uniform(0.6, 0.88)
    if first_stage:
        first = share * (1 - np.cos(np.linspace(0, np.pi, round(first_stage)))) / 2
    else:
        first = progress[progress < share]
    stages = np.r_[first, np.full(rng.integers(0, 14), share), np.linspace(share, 1, rng.integers(6, 20))]
    places = np.r_[
        np.arange(start), np.interp(stages, progress, np.arange(start, end + 1)), np.full(rng.integers(3, 15), end)
    ]
    return _at_places(descent, places)


def _at_places(descent: Descent, places: Floats) -> Descent:
    """Return the descent with a tick for each of these fractional places in its track."""
    places, xyxy = places[-SETTINGS.history :], boxes_by_tick(descent)
    moved = np.column_stack([np.interp(places, np.arange(len(xyxy)), side) for side in xyxy.T])
    own_places = np.array([seen.tick - descent.track[0].tick for seen in descent.track])
    nearest = [*(descent.track[np.abs(own_places - place).argmin()] for place in places[:-1]), descent.last]
    first = descent.last.tick - len(moved) + 1
    track = (
        replace(seen, tick=first + row, box=box) for row, (seen, box) in enumerate(zip(nearest, moved, strict=True))
    )
    return replace(descent, track=tuple(track))
