"""This module finds who made a cough that was heard, from how each person's body moved at that time.

A cough jerks the head and the trunk, and often brings a hand to the mouth. Each movement is read against that person's
own in the seconds around it, so that someone who walks or gestures is not taken for someone who coughs.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from wardsight.core import joints
from wardsight.core.arrays import Bools, Floats
from wardsight.core.frame import FPS
from wardsight.core.window import Window

MAX_LAG = 0.5
"""Sound may be out of step with the picture by so many seconds."""
BEFORE, AFTER = 4, 3
"""A person's own background is read over so many seconds before a sound, and after it."""
MIN_POSED = 0.6
"""Nobody is judged who has a pose for less than this share of a sound's time."""

WEIGHTS = np.array([0.67, 0.5, -0.28, 0.03, -0.71, 0.0, 1.04, 0.89, -1.31, 1.46, -0.25, 0.48, 0.86, 1.12])
BIAS = -2.34
"""These give log odds from `movement_cues`. They are from `benchmarks/joined.py fit`, on a third of its rows."""
SIGHT_WEIGHT = 4.0
"""This is added to the log odds of someone whom sight surely saw coughing. Sight's doubt takes nothing away."""
MIN_SHARE = 0.6
"""A sound goes to someone only with this probability, against everyone else in view and anyone out of view."""

_JITTER = 0.004
"""A pose wavers by about so many metres from tick to tick, which is no movement."""
_FAR = 0.6
"""A hand that is hidden counts as so many metres from the mouth."""


def ticks_around(start: float, end: float) -> tuple[int, int]:
    """Return the first tick at which the movement of a sound may show, and the one after the last."""
    return math.floor((start - MAX_LAG) * FPS), math.ceil((end + MAX_LAG) * FPS)


def owner_of(start: float, end: float, tracks: Mapping[int, Window], seen: Mapping[int, float]) -> int | None:
    """Return the number of whoever made a sound between these seconds, or None unless one person stands out.

    seen: each person's highest probability of a cough or sneeze at that time, by sight alone.
    """
    odds: dict[int | None, float] = {None: 0.0}
    for person, track in tracks.items():
        if (cues := movement_cues(track, start, end)) is not None:
            odds[person] = float(cues @ WEIGHTS) + BIAS + SIGHT_WEIGHT * seen[person]
    shares = softmax(list(odds.values()))
    return list(odds)[shares.argmax()] if shares.max() >= MIN_SHARE else None


def movement_cues(track: Window, start: float, end: float) -> Floats | None:
    """Return how someone moved with a sound, or None if too little of their pose was read.

    For each of `_movements` there is its logarithm at its height, and how far that stands above their background.
    The last two cues say how near a hand came to the mouth, and how much nearer that is than usual.
    """
    first, stop = ticks_around(start, end)
    window = track.cut(first - BEFORE * FPS, stop + round((AFTER - MAX_LAG) * FPS) - 1)
    during = np.zeros(len(window), bool)
    during[first - window.start : stop - window.start] = True
    own = window.cut(math.floor(start * FPS), math.ceil(end * FPS) + 1)
    if own.posed.mean() < MIN_POSED:
        return None
    points = window.poses[..., :2] / np.median(window.metre[window.posed])
    points[(window.poses[..., 3] < joints.SEEN) | ~window.posed[:, None]] = np.nan

    cues = []
    for sizes in _movements(points):
        height = _quantile(sizes, during, 0.9, otherwise=0)
        usual = _quantile(sizes, ~during, 0.6, otherwise=height)
        cues += [math.log1p(height / _JITTER), math.log((height + _JITTER) / (usual + _JITTER))]
    hands = (points[:, joints.WRISTS] + points[:, joints.INDEXES]) / 2
    distances = np.linalg.norm(hands - points[:, joints.MOUTH].mean(1, keepdims=True), axis=2)
    nearness = np.exp(-((np.nan_to_num(distances, nan=_FAR).min(1) / 0.2) ** 2))
    nearest = _quantile(nearness, during & window.posed, 0.75, otherwise=0)
    return np.array([*cues, nearest, nearest - _quantile(nearness, ~during & window.posed, 0.7, otherwise=nearest)])


def _movements(points: Floats) -> list[Floats]:
    """Return each movement's size at each tick, in metres, from (ticks, 33, 2) points. It is NaN where unknown."""
    head = points[:, [joints.NOSE, *joints.EYES, *joints.MOUTH]].mean(1)
    neck = points[:, joints.SHOULDERS].mean(1)
    pitch = (points[:, joints.NOSE] - points[:, joints.EARS].mean(1))[:, 1:]
    hands = [_change(points[:, wrist] - neck, 1) for wrist in joints.WRISTS]
    return [
        _change(head[:, 1:], 2),
        _change(head[:, :1], 2),
        _change(neck, 2),
        _change((head - neck)[:, 1:], 1),
        _change(pitch, 1),
        np.fmax(*hands),
    ]


def _change(path: Floats, order: int) -> Floats:
    """Return the size of a (ticks, axes) path's speed, for an `order` of 1, or of its acceleration, for 2."""
    sizes = np.linalg.norm(np.diff(path, order, axis=0), axis=1)
    return np.pad(sizes, (1, order - 1), constant_values=np.nan)


def _quantile(values: Floats, chosen: Bools, share: float, otherwise: float) -> float:
    known = values[chosen & ~np.isnan(values)]
    return float(np.quantile(known, share)) if len(known) >= 4 else otherwise
