"""No file says what its numbers mean, so these checks ask whether they make bodies: in pixels, and the right way up."""

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Ints
from wardsight.sources.skeleton_files import Axes
from wardsight.sources.skeletons import coco
from wardsight.sources.skeletons.coco import MalformedError

MAX_SCORE = 6
"""AlphaPose documents scores up to this."""
MAX_SHARE = 3
"""Coordinates that all stay below this are shares of the picture, or metres."""
MAX_HEAD = 0.45
"""The joints of the head usually span less than this share of a body that is seen down to its knees."""
MIN_WALK = 3
"""Someone who travels so many lengths of their trunk is not lying down."""
MIN_UPRIGHT = 0.05
"""With a smaller share of upright poses, the axes are in doubt."""


def check_values(points: Floats) -> None:
    """Raise `MalformedError` unless (n, 17, 3) finite points are pixels and scores of COCO's joints."""
    if not len(points):
        return
    xy, scores = points[..., :2], points[..., 2]
    if np.abs(xy).max() > 1e6:
        raise MalformedError("has coordinates beyond a million pixels")
    if np.abs(xy).max() < MAX_SHARE:
        raise MalformedError("its coordinates are not pixels; scale them, or run OpenPose with --keypoint_scale 0")
    if scores.max() > MAX_SCORE or scores.min() < -0.1:
        span = f"from {scores.min():.3g} to {scores.max():.3g}"
        raise MalformedError(f"each joint's third number runs {span}, and so is no score; 3-D poses are not read")
    whole = points[(scores[:, [0, *coco.SHOULDERS, *coco.KNEES]] >= coco.SEEN).all(1)]
    head, body = (boxes.extent(coco.box_around(part)).max(1) for part in (whole[:, coco.HEAD], whole))
    if len(whole) and np.median(head / np.maximum(body, 1)) > MAX_HEAD:
        raise MalformedError("its joints are in another order, such as Human3.6M's: the nose, eyes and ears lie apart")


def find_axes(points: Floats, ids: Ints) -> tuple[Axes, str | None]:
    """Return whether each point is x, y or y, x, with any note for the user. Raises `MalformedError` if in doubt.

    With y first, everyone seems to lie with their head to the left. So does someone in bed, but they go nowhere.
    """
    seen = points[..., 2] >= coco.SEEN
    with_hips = seen[:, [*coco.SHOULDERS, *coco.HIPS]].all(1)
    known = with_hips | seen[:, [0, *coco.SHOULDERS]].all(1)
    if not known.any():
        return "xy", None
    nose, neck, hips = (points[known][:, part, :2].mean(1) for part in ([0], coco.SHOULDERS, coco.HIPS))
    # The nose lies about a third of a trunk above the shoulders.
    trunks = np.where(with_hips[known, None], hips - neck, 3 * (neck - nose))
    upright = [trunks[:, axis] > np.abs(trunks[:, 1 - axis]) for axis in (1, 0)]
    share_xy, share_yx = (float(rows.mean()) for rows in upright)
    if share_xy > max(share_yx, MIN_UPRIGHT):
        return "xy", None
    walk_xy, walk_yx = (_longest_walk(neck[rows], trunks[rows], ids[known][rows]) for rows in upright)
    if share_yx > 0.5 and walk_yx > max(MIN_WALK, 2 * walk_xy):
        return "yx", "its points are read as y, x, since only so do its people walk upright"
    if share_xy > MIN_UPRIGHT:
        return "xy", "its people mostly lie with their heads to the left; if they do not, give --axes yx"
    if share_yx > 0.5:
        raise MalformedError("either its people lie down, or its points are y, x; give --axes xy or --axes yx")
    raise MalformedError("hardly anyone in it is upright, and y must grow downwards; if it does, give --axes xy")


def _longest_walk(places: Floats, trunks: Floats, ids: Ints) -> float:
    """Return the furthest that one person gets, in lengths of their trunk, without their outlying poses."""
    order = np.argsort(ids, kind="stable")
    walks = [
        np.linalg.norm(np.subtract(*np.percentile(places[rows], [95, 5], axis=0)))
        / np.median(np.linalg.norm(trunks[rows], axis=1))
        for rows in np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)
        if len(rows)
    ]
    return float(max(walks, default=0))
