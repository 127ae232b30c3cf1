"""The clips' own skeletons act out movements that labelled clips lack, such as busy hands and falls in every direction.

Lengths are in metres and angles in radians. Each range is one of a human body, and is written where it is drawn.
"""

import numpy as np

from wardsight.core import joints
from wardsight.core.arrays import Bools, Floats, l2_normalise
from wardsight.core.window import Window
from wardsight.training.augment import facing_direction, rotation_matrix, smooth_noise

MIN_JOLT_METRES = 0.08
"""The nose must move this far against the hips for a cough to be seen without a hand."""

_DOWN = np.array([0.0, 1.0, 0.0])


def busy_hands(window: Window, rng: np.random.Generator) -> Window:
    """Make an idle person handle things, point and gesture, below the shoulders."""
    poses = window.poses.copy()
    metre = window.metre[:, None]
    ticks = len(window)
    ahead = facing_direction(poses)
    period = rng.uniform(5, 25)
    for side in [[0], [1], [0, 1]][rng.integers(3)]:
        outwards = np.cross(ahead, _DOWN) * (1 - 2 * side)
        curves = smooth_noise(rng, ticks, 5, period) * rng.uniform(0.1, 0.8) + rng.uniform(-0.6, 0.6, 5)
        upper_ahead, upper_out, fore_down, fore_out, activity = curves.T[..., None]
        upper = l2_normalise(_DOWN + ahead * (0.4 + 0.7 * upper_ahead) + outwards * (0.3 + 0.4 * upper_out))
        fore = l2_normalise(ahead + _DOWN * (0.1 + 0.8 * fore_down) + outwards * (fore_out - 0.1))
        elbow = poses[:, joints.SHOULDERS[side], :3] + upper * 0.26 * metre
        _place_forearm(poses, side, elbow, fore * metre, np.clip(activity * 3 + rng.uniform(0.5, 3), 0, 1))
    return window.with_poses(poses)


def going_down(window: Window, rng: np.random.Generator, start: int, ticks: int) -> Window:
    """Make an upright person fall ever faster over `ticks` ticks from `start`, and stay on the floor."""
    progress = np.clip((np.arange(len(window)) - start) / ticks, 0, 1) ** rng.uniform(1.4, 2.2)
    still = window.at(
        np.minimum(np.arange(len(window)), start + ticks / 3) + smooth_noise(rng, len(window), 1, 6)[:, 0]
    )
    poses = busy_hands(still, rng).poses if rng.random() < 0.6 else still.poses
    feet = poses[:, joints.ANKLES, :3].mean(1, keepdims=True)
    body = poses[..., :3] - feet
    # The knees give way, which brings everything above them down.
    sink = np.sqrt(progress)[:, None] * rng.uniform(0, 0.5) * still.metre[:, None]
    body[:, : joints.KNEES[0], 1] += sink
    body[:, joints.KNEES] += (sink * (_DOWN / 2 + facing_direction(poses) * 0.6))[:, None]
    heading = rng.uniform(0, 2 * np.pi)
    axis = np.array([np.cos(heading), 0, np.sin(heading)]) * np.radians(rng.uniform(70, 92))
    poses[..., :3] = body @ np.stack([rotation_matrix(axis * share) for share in progress]) + feet
    # The pose network is unsteady on people who lie, and often loses them.
    poses[..., :3] += rng.normal(0, rng.uniform(0, 0.03), body.shape) * (progress * still.metre)[:, None, None]
    down = still.with_poses(poses)
    lost = (progress > rng.uniform(0.6, 1)) & (smooth_noise(rng, len(window), 1, 8)[:, 0] > rng.uniform(-1, 1.5))
    return Window(0, down.xyxy, down.poses * ~lost[:, None, None], down.metre * ~lost)


def stooping(window: Window, rng: np.random.Generator, start: int, ticks: int) -> Window:
    """Make an upright person sit, crouch or bend over `ticks` ticks from `start`, and perhaps rise again later."""
    times = np.arange(len(window)) - start
    progress = np.clip(np.minimum(times, 2 * ticks + rng.uniform(5, 60) - times) / ticks, 0, 1)
    progress = progress**2 * (3 - 2 * progress)
    poses = busy_hands(window, rng).poses if rng.random() < 0.6 else window.poses.copy()
    ahead = facing_direction(poses)
    hips = poses[:, joints.HIPS, :3].mean(1, keepdims=True)
    # Sitting down bends the trunk forwards on the way, and straightens it again.
    lean = rng.uniform(0, 1.3) * progress if rng.random() < 0.5 else rng.uniform(0, 0.7) * np.sin(np.pi * progress)
    turns = np.stack([rotation_matrix(axis) for axis in np.cross(ahead, _DOWN) * lean[:, None]])
    poses[:, : joints.HIPS[0], :3] = (poses[:, : joints.HIPS[0], :3] - hips) @ turns + hips
    sink = (progress * rng.uniform(0, 0.55) * window.metre)[:, None]
    poses[:, : joints.KNEES[0], :3] += (sink * (_DOWN - ahead * rng.uniform(0, 0.7)))[:, None]
    poses[:, joints.KNEES, :3] += (sink * ahead * 0.4)[:, None]
    return window.with_poses(poses)


def into_elbow(window: Window) -> Window:
    """Turn a cough into the hand into one into the elbow: the hand goes to the other shoulder instead."""
    poses = window.poses.copy()
    metre = np.maximum(window.metre, 1)[:, None]
    nose = poses[:, joints.NOSE, :3]
    ahead = facing_direction(poses)
    away = np.linalg.norm(poses[:, joints.WRISTS, :2] - nose[:, None, :2], axis=-1) / metre
    side = int(away[window.posed].sum(0).argmin())
    share = np.clip((0.45 - away[:, side, None]) / 0.2, 0, 1)
    elbow = nose + (ahead * 0.08 + _DOWN * 0.09) * metre
    fore = l2_normalise(poses[:, joints.SHOULDERS[1 - side], :3] - _DOWN * 0.05 * metre - elbow)
    _place_forearm(poses, side, elbow, fore * metre, share)
    return window.with_poses(poses)


def uncovered(window: Window, acting: Bools, rng: np.random.Generator) -> Window | None:
    """Make the arms hang, so that only the head and trunk cough or sneeze.

    acting: a (ticks,) mask of the action. Returns None if the head and trunk move too little to show it.
    """
    seen = acting & window.posed
    metre = window.metre[:, None]
    if seen.sum() < 5:
        return None
    stoop = (window.poses[seen, joints.NOSE, :2] - window.poses[seen][:, joints.HIPS, :2].mean(1)) / metre[seen]
    if np.linalg.norm(np.ptp(stoop, axis=0)) < MIN_JOLT_METRES:
        return None
    poses = window.poses.copy()
    ahead = facing_direction(window.poses)
    swing = np.sin(np.arange(len(window)) * rng.uniform(0.45, 0.7))[:, None] * rng.choice([0, 0.25])
    for side in (0, 1):
        outwards = np.cross(ahead, _DOWN) * (1 - 2 * side)
        along = swing * (1 - 2 * side)
        upper = l2_normalise(_DOWN + outwards * rng.uniform(0, 0.25) + ahead * (along + rng.uniform(-0.2, 0.1)))
        fore = l2_normalise(_DOWN + outwards * rng.uniform(-0.2, 0.2) + ahead * (along + rng.uniform(0, 0.8)))
        elbow = poses[:, joints.SHOULDERS[side], :3] + upper * 0.25 * metre
        _place_forearm(poses, side, elbow, fore * metre, np.ones_like(metre))
        arm = [part[side] for part in (joints.ELBOWS, joints.WRISTS, joints.THUMBS, joints.PINKIES, joints.INDEXES)]
        poses[:, arm, 3] = poses[seen][:, arm, 3].mean(0)
    return window.with_poses(poses)


def _place_forearm(poses: Floats, side: int, elbow: Floats, along: Floats, share: Floats) -> None:
    """Move a forearm `share` of the way to start at `elbow`. `along` is its direction, one metre long."""
    limb = (joints.ELBOWS, joints.WRISTS, joints.THUMBS, joints.PINKIES, joints.INDEXES)
    for joint, length in zip(limb, (0, 0.23, 0.26, 0.29, 0.3), strict=True):
        poses[:, joint[side], :3] += share * (elbow + along * length - poses[:, joint[side], :3])
