"""A summary is a whole bout in one row: where the body was held, how far it reached, and how restless it was."""

import numpy as np

from wardsight.actions.bouts import Bout
from wardsight.actions.features.skeleton import FEATURES, skeleton_features
from wardsight.core import joints
from wardsight.core.arrays import Floats
from wardsight.core.window import Window

DIMENSIONS = 5 * FEATURES + 1


def summarise_bout(bout: Bout, window: Window) -> Floats:
    """Return a bout's (`DIMENSIONS`,) summary, mirrored if need be so that the higher hand is always the left."""
    during = window.cut(bout.start, bout.stop)
    left, right = during.poses[:, joints.WRISTS, 1].mean(0)
    [ticks] = skeleton_features([during.mirrored() if right < left else during])
    held = ticks[len(ticks) // 5 : len(ticks) - len(ticks) // 5]  # without the way there and back
    unrest = np.abs(np.diff(held, axis=0, prepend=held[:1])).mean(0)
    parts = [held.mean(0), held.std(0), ticks.max(0), ticks.min(0), unrest, [np.log(len(ticks))]]
    return np.concatenate(parts, dtype=np.float32)
