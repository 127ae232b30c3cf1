"""These features say how someone came down, and what the pictures show before and after.

Distances are in lengths of the body, so they suit any camera. Each is cut off at what a plain fall reaches, so that a
box which jumps to someone else is no stronger evidence than that.
"""

import numpy as np
from scipy.ndimage import median_filter

from wardsight.actions.falls.descents import UNTRACKED, Descent
from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.perception.position import CROUCHING, FLOOR, LYING, NOBODY, POSTER, SITTING, UPRIGHT, pose_cues

Features = dict[str, float]

AT_REST = 0.01
"""A head that sinks by no more than these lengths of the body in a tick is not falling."""
STUMBLE = 1
"""A fall begins this many ticks before the head starts to sink."""


def motion_features(descent: Descent) -> Features:
    """Return the features of a descent's track. The main drop is its fastest unbroken part."""
    xyxy = boxes_by_tick(descent) / descent.length
    top, bottom = xyxy[:, 1], xyxy[:, 3]
    width, height = np.maximum(boxes.extent(xyxy), 0.02).T
    flatness = np.log(width / height)
    start, end = main_drop(top)
    highest = int(top.argmin())
    drop = top[-1] - top[highest]
    lower_part = top[max(highest + np.argmax(top[highest:] - top[highest] >= 0.6 * drop) - 1, 0) :]
    at_start = [seen for seen in descent.track if -5 <= seen.tick - descent.track[0].tick - start <= 1]
    _, trunk, _, hips_above_ankles = pose_cues(descent.last)
    at_lower_edge = descent.last.box[3] > 0.97 * descent.size[1]
    return {
        "drop": min(drop, 0.9),
        "short_drop": min(drop, 0.5),
        "drop_in_3_ticks": min(_largest_rise(top, 3), 0.35),
        "drop_in_6_ticks": min(_largest_rise(top, 6), 0.55),
        "abruptness": min(_largest_rise(top, 6) / max(drop, 0.3), 0.8),
        "box_jump": np.clip(_largest_rise(top, 1) - 0.25, 0, 0.4),
        "landing_speed": min(_largest_rise(lower_part, 3), 0.3),
        "landing_abruptness": min(_largest_rise(lower_part, 3) / max(drop, 0.3), 0.4),
        "log_duration": np.clip(np.log(1 + end - start), 2.2, 3.3),
        "sank_afterwards": np.clip(top[-1] - top[end], 0, 0.25),
        "rose_afterwards": np.clip(top[end] - top[-1], 0, 0.3),
        "feet_dropped": np.clip(bottom[-1] - bottom[start], -0.3, 0.3),
        "height": min(height[-1], 1),
        "flatness": np.clip(flatness[-1], -1, 1),
        "flatness_before": np.clip(flatness[start], -1, 0),
        "hips_above_knees_before": np.mean([pose_cues(seen)[2] for seen in at_start] or [0]),
        "narrow_at_lower_edge": at_lower_edge * np.clip(0.6 - flatness[-1], 0, 0.6),
        "trunk": trunk,
        "hips_above_ankles": hips_above_ankles,
        "lost": descent.lost,
        "untracked": descent.person == UNTRACKED,
        "brief_track": len(xyxy) < 10,
    }


def picture_features(motion: Features, after: Floats, before: Floats | None, likeness: float) -> Features:
    """Return the features of the two pictures of a descent's place.

    after, before: the probability of each position there, now and a few seconds ago, if that picture was read.
    likeness: the cosine of the two pictures' embeddings.
    """
    floor = _soft_logit(after[FLOOR])
    earlier = np.zeros_like(after) if before is None else before
    return {
        "floor": floor,
        "lying": after[LYING],
        "crouching": after[CROUCHING],
        "nobody": after[NOBODY] + after[POSTER],
        "up": after[UPRIGHT] + after[SITTING],
        "gone_below": motion["narrow_at_lower_edge"] * (1 - after[FLOOR] - after[LYING]),
        "floor_before": earlier[FLOOR],
        "furniture_before": earlier[LYING] + earlier[SITTING],
        "floor_gain": 0 if before is None else floor - _soft_logit(before[FLOOR]),
        "bed_to_floor": earlier[LYING] * after[FLOOR],
        "likeness": likeness,
    }


def span_of(descent: Descent) -> tuple[int, int]:
    """Return the tick at which someone began to go down, and the tick after the last."""
    first, last = descent.track[0].tick, descent.last.tick
    top = boxes_by_tick(descent)[:, 1]
    # The deepest unbroken descent is the fall. The fastest may be a box that jumps on the floor afterwards.
    rests = np.r_[0, np.flatnonzero(_speeds(top) <= AT_REST * descent.length), len(top) - 1]
    deepest = int(np.diff(top[rests]).argmax())
    start, end = rests[deepest : deepest + 2].tolist()
    if top[end] - top[start] < 0.1 * descent.length:  # the fall itself was not tracked
        return first if descent.person == UNTRACKED else max(first, last - FPS), last + 1
    return first + max(start - STUMBLE, 0), first + end + 1


def main_drop(top: Floats) -> tuple[int, int]:
    """Return the first and last index of the fastest unbroken descent, given a box's top at each tick."""
    speed = _speeds(top)
    peak = int(speed.argmax())
    slow = np.flatnonzero(speed <= 0.2 * speed[peak])
    return int(slow[slow < peak].max(initial=0)), int(slow[slow > peak].min(initial=len(top) - 1))


def boxes_by_tick(descent: Descent) -> Floats:
    """Return a box for each tick of the track, with gaps bridged and single stray boxes removed."""
    ticks, xyxy = [seen.tick for seen in descent.track], np.array([seen.box for seen in descent.track])
    every = np.arange(ticks[0], ticks[-1] + 1)
    return median_filter(np.column_stack([np.interp(every, ticks, side) for side in xyxy.T]), (3, 1), mode="nearest")


def _speeds(top: Floats) -> Floats:
    return np.convolve(np.diff(top, prepend=top[0]), np.ones(3) / 3)[1:-1]


def _largest_rise(values: Floats, lag: int) -> float:
    return float((values - values[np.maximum(np.arange(len(values)) - lag, 0)]).max())


def _soft_logit(probability: float) -> float:
    """Return log odds that stay within about 4 of zero."""
    return float(np.log((probability + 0.02) / (1.02 - probability)))
