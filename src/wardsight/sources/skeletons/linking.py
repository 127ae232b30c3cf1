"""Poses that come without person numbers get them by where each person last was."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Ints
from wardsight.core.frame import FPS
from wardsight.sources.skeletons import coco


@dataclass(frozen=True)
class LinkSettings:
    """These numbers link poses. They were set by reasoning. Distances are in lengths of the body's box.

    memory: someone who is missing for more ticks gets a new number.
    reach, reach_per_tick: a pose may lie so far from a person's last one, and further for each tick since.
    max_reach: but never further than this.
    """

    memory: int = 2 * FPS
    reach: float = 0.4
    reach_per_tick: float = 0.1
    max_reach: float = 1.0


SETTINGS = LinkSettings()


def rows_by_tick(ticks: Ints) -> list[Ints]:
    """Return the indices of the rows of each tick, given rising ticks."""
    return np.split(np.arange(len(ticks)), np.flatnonzero(np.diff(ticks)) + 1) if len(ticks) else []


def link_poses(ticks: Ints, points: Floats) -> Ints:
    """Return a person number, from 1, for each of (n, 17, 3) poses. `ticks` has their times, which rise."""
    xyxy = coco.box_around(points)
    centres, lengths = boxes.centre(xyxy), np.maximum(boxes.extent(xyxy).max(1), 1)
    ids = np.zeros(len(ticks), int)
    latest = np.zeros(0, int)  # the row of each remembered person's last pose
    count = 0
    for rows in rows_by_tick(ticks):
        latest = latest[ticks[rows[0]] - ticks[latest] <= SETTINGS.memory]
        distances = _distances(points[latest], points[rows], centres[latest], centres[rows])
        distances /= np.maximum(lengths[latest, None], lengths[rows])
        waited = (ticks[rows[0]] - ticks[latest])[:, None]
        reach = np.minimum(SETTINGS.reach + SETTINGS.reach_per_tick * waited, SETTINGS.max_reach)
        # A pair out of reach costs the same as leaving both alone, so that it forces no other pair apart.
        people, poses = linear_sum_assignment(np.where(distances < reach, distances, SETTINGS.max_reach))
        linked = (distances < reach)[people, poses]
        ids[rows[poses[linked]]] = ids[latest[people[linked]]]
        new = rows[ids[rows] == 0]
        ids[new] = count + 1 + np.arange(len(new))
        count += len(new)
        latest = np.concatenate([np.delete(latest, people[linked]), rows])
    return ids


def _distances(old: Floats, new: Floats, old_centres: Floats, new_centres: Floats) -> Floats:
    """Return the (old, new) mean distances of the joints that both show, or of their centres if there are none."""
    shared = (old[:, None, :, 2] >= coco.SEEN) & (new[:, :, 2] >= coco.SEEN)
    by_joints = (np.linalg.norm(old[:, None, :, :2] - new[..., :2], axis=-1) * shared).sum(-1)
    by_centres = np.linalg.norm(old_centres[:, None] - new_centres, axis=-1)
    return np.where(shared.any(-1), by_joints / np.maximum(shared.sum(-1), 1), by_centres)
