"""Augmentation shows the same movement by another body, before another camera.

Points have the picture's axes: x is right, y is down and z is away.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, l2_normalise
from wardsight.core.window import Window


@dataclass(frozen=True)
class AugmentSettings:
    """Each `_chance` is the probability that a window gets that change.

    The ranges are meant to span real cameras and bodies. The built-in model was trained and measured with them.
    """

    mirror_chance: float = 0.5
    half_rate_chance: float = 0.1
    sitting_chance: float = 0.12
    shake_chance: float = 0.1
    lost_pose_chance: float = 0.1
    any_side_chance: float = 0.25
    """This applies only to movements that can be told from behind."""
    yaw_chance: float = 0.5
    max_yaw_degrees: float = 35
    pitch_chance: float = 0.45
    pitch_degrees: tuple[float, float] = (-12, 40)
    joint_offset_metres: float = 0.008
    """Each joint is moved by about this much for the whole window."""
    scale_error: tuple[float, float] = (0.88, 1.14)
    hidden_legs_chance: float = 0.35
    hidden_hips_chance: float = 0.15
    head_only_chance: float = 0.08
    hidden_hand_chance: float = 0.15


AUGMENT = AugmentSettings()

_LEGS = slice(joints.KNEES[0], None)
_FOREARMS = [[15, 17, 19, 21], [16, 18, 20, 22]]


def rotation_matrix(vector: Floats | list[float]) -> Floats:
    """Return the (3, 3) matrix that turns row vectors about this axis, by its length in radians."""
    return np.asarray(cv2.Rodrigues(np.asarray(vector, float))[0], np.float32).T


def smooth_noise(rng: np.random.Generator, ticks: int, count: int, period: float) -> Floats:
    """Return (ticks, count) smooth random curves between about -1 and 1, which change course every `period` ticks."""
    knots = rng.uniform(-1, 1, (int(ticks / period) + 2, count))
    return np.asarray(cv2.resize(knots, (count, ticks), interpolation=cv2.INTER_CUBIC))


def augment(window: Window, rng: np.random.Generator, any_side: bool) -> Window:
    """Return a randomly changed copy of a window. `any_side` is True if its movement can be told from behind too."""
    if rng.random() < AUGMENT.mirror_chance:
        window = window.mirrored()
    if rng.random() < AUGMENT.half_rate_chance:  # five pictures a second
        halves = window.at(np.arange(0.0, len(window), 2)).at(np.minimum(np.arange(len(window)), len(window) - 2) / 2)
        window = replace(halves, start=window.start) if (halves.present == window.present).all() else window
    poses = window.poses.copy()
    metre = window.metre[:, None, None]
    _reshape_body(poses, rng)
    _restyle_arms(poses, rng)
    if rng.random() < AUGMENT.sitting_chance:
        _sit(poses, metre)
    rotation = _camera_rotation(rng, any_side)
    drift = np.cumsum(smooth_noise(rng, len(window), 2, 30), 0) * rng.choice([0, 0.02, 0.05]) * metre.max()
    if rng.random() < AUGMENT.shake_chance:
        drift += smooth_noise(rng, len(window), 2, rng.uniform(1.5, 4)) * rng.uniform(0.02, 0.1) * metre.max()
    poses[..., :3] = poses[..., :3] @ rotation
    poses[..., :2] += drift[:, None]
    poses[..., :3] += rng.standard_normal((1, joints.COUNT, 3), np.float32) * AUGMENT.joint_offset_metres * metre
    poses[..., :3] += rng.standard_normal(poses[..., :3].shape, np.float32) * rng.choice([0, 0.003, 0.008]) * metre
    _occlude(poses, rng)
    middle = boxes.centre(window.xyxy)
    xyxy = (window.xyxy + np.tile(middle @ rotation[:2, :2] + drift - middle, 2)) * window.present[:, None]
    metre = window.metre * np.float32(rng.uniform(*AUGMENT.scale_error))
    if rng.random() < AUGMENT.lost_pose_chance:
        first = rng.integers(len(window))
        metre[first : first + rng.integers(3, 10)] = 0
    return Window(window.start, xyxy, poses, metre).with_poses(poses)


def _camera_rotation(rng: np.random.Generator, any_side: bool) -> Floats:
    if any_side and rng.random() < AUGMENT.any_side_chance:
        yaw = rng.uniform(-180, 180)
    else:
        yaw = rng.uniform(-AUGMENT.max_yaw_degrees, AUGMENT.max_yaw_degrees) * (rng.random() < AUGMENT.yaw_chance)
    pitch = rng.uniform(*AUGMENT.pitch_degrees) * (rng.random() < AUGMENT.pitch_chance)
    roll = rng.normal(0, 5 if any_side or rng.random() < 0.9 else 20)  # the wide spread is for leaning back in bed
    return (
        rotation_matrix(np.radians([0, yaw, 0]))
        @ rotation_matrix(np.radians([pitch, 0, 0]))
        @ rotation_matrix(np.radians([0, 0, roll]))
    )


def _reshape_body(poses: Floats, rng: np.random.Generator) -> None:
    """Change the body's proportions and stance, in place."""
    neck = poses[:, joints.SHOULDERS, :3].mean(1, keepdims=True)
    lower = poses[:, joints.HIPS[0] :, :3]
    lower[:] = (lower - neck) @ rotation_matrix(rng.normal(0, 0.1, 3)) * rng.uniform(0.85, 1.15) + neck
    poses[..., :3] = (poses[..., :3] - neck) * rng.uniform([0.88, 0.92, 0.7], [1.14, 1.08, 1.3]) + neck


def _restyle_arms(poses: Floats, rng: np.random.Generator) -> None:
    """Change how the elbows and idle arms are held, in place. A hand that has reached the head stays there."""
    for side, hand in enumerate(_FOREARMS):
        shoulder, elbow, wrist = (
            poses[:, part[side], None, :3] for part in (joints.SHOULDERS, joints.ELBOWS, joints.WRISTS)
        )
        span = np.linalg.norm(elbow - shoulder, axis=-1).mean() + 1e-6
        free = np.clip(np.linalg.norm(wrist - poses[:, :1, :3], axis=-1, keepdims=True) / span - 0.8, 0, 1)
        poses[:, hand, :3] = (poses[:, hand, :3] - wrist) @ rotation_matrix(rng.normal(0, 0.2, 3)) + wrist
        poses[:, hand, :3] += free * rng.normal(0, 0.22, 3) * span
        elbow += rng.normal(0, 0.15, 3) * span


def facing_direction(poses: Floats) -> Floats:
    """Return the (ticks, 3) level unit vectors in which the shoulders face."""
    across = poses[:, joints.SHOULDERS[0], :3] - poses[:, joints.SHOULDERS[1], :3]
    ahead = across[:, ::-1] * [1, 0, -1]
    return l2_normalise(ahead)


def _sit(poses: Floats, metre: Floats) -> None:
    knees = poses[:, joints.HIPS, :3] + (facing_direction(poses)[:, None] * 0.4 + [0, 0.05, 0]) * metre
    poses[:, joints.KNEES, :3] = knees
    poses[:, joints.ANKLES, :3] = knees + np.array([0, 0.4, 0]) * metre


def _occlude(poses: Floats, rng: np.random.Generator) -> None:
    """Hide parts of the body, in place, as furniture or the picture's edge would."""
    confidence, chance = poses[..., 3], rng.random()
    confidence **= rng.uniform(0.6, 1.6)
    if chance < AUGMENT.hidden_legs_chance:  # behind a desk or a bed
        confidence[:, _LEGS] = 0
    if chance < AUGMENT.hidden_hips_chance:
        confidence[:, joints.HIPS] = 0
    if chance < AUGMENT.head_only_chance:  # head and shoulders: arms show only when raised
        neck = poses[:, joints.SHOULDERS, 1].mean(1, keepdims=True)
        nose = poses[:, :1, 1]
        confidence[poses[..., 1] > neck + np.abs(neck - nose) * rng.uniform(1.2, 2)] = 0
    if rng.random() < AUGMENT.hidden_hand_chance:  # the hand that hangs lower is behind something
        confidence[:, _FOREARMS[poses[:, joints.WRISTS, 1].mean(0).argmax()]] = 0
