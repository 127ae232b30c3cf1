"""Skeleton features give posture and movement at each tick, in metres, wherever the person stands.

The factors bring each feature to about unit size. Saved models depend on them, so they are part of the format.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Bools, Floats
from wardsight.core.window import Window

REACH = 4
"""A tick's features depend on no tick further away than this."""

_HEAD = [joints.NOSE, *joints.EYES, *joints.EARS]
_ARMS = [*joints.ELBOWS, *joints.WRISTS, *joints.INDEXES, *joints.THUMBS]
_USED = [*_HEAD, *_ARMS, *joints.SHOULDERS, *joints.HIPS, *joints.KNEES, *joints.ANKLES, *joints.PINKIES]
# These are indices into _USED.
_NOSE = 0
_EARS = [3, 4]
_ELBOWS = [5, 6]
_WRISTS = [7, 8]
_INDEXES = [9, 10]
_SHOULDERS = [13, 14]
_HIPS = [15, 16]
_THUMBS = [11, 12]
_PINKIES = [21, 22]
_MOVERS = [_NOSE, *_ELBOWS, *_WRISTS, *_INDEXES, *_HIPS]
_COCO = np.arange(joints.COUNT)
_COCO[[*joints.PINKIES, *joints.INDEXES, *joints.THUMBS]] = joints.WRISTS * 3


def skeleton_features(windows: Sequence[Window]) -> Floats:
    """Return (windows, ticks, features) for windows of one length. Feature 0 is 1 where the person is in view."""
    xyxy = np.stack([w.xyxy for w in windows])
    metre = np.stack([w.metre for w in windows])
    poses = np.stack([w.poses[:, _USED] for w in windows])
    present, posed = boxes.area(xyxy) > 0, metre > 0
    by_box = _mean_nearby(boxes.extent(xyxy).max(-1) / 1.5, present)
    by_pose = _mean_nearby(metre, posed)
    scale = np.maximum(np.where(by_pose > 0, by_pose, by_box), 1)[..., None]

    # A joint fades out with its confidence, so that a hidden one is never read as a position.
    seen = np.clip((poses[..., 3:] - 0.05) * 4, 0, 1)
    neck = poses[..., _SHOULDERS, :3].mean(-2)
    body = (poses[..., :3] - neck[..., None, :]) / scale[..., None]
    head = body[..., [_NOSE, *_EARS], :]
    hands = (body[..., _WRISTS, :] + body[..., _INDEXES, :]) / 2
    hands_seen = seen[..., _WRISTS, :]
    to_head = hands[..., :, None, :] - head[..., None, :, :]
    near_head = [np.exp(-4 * np.linalg.norm(to_head[..., :axes], axis=-1)) * 2 for axes in (2, 3)]
    gaze = (head[..., 0, :] - head[..., 1:, :].mean(-2)) * 8 * seen[..., _NOSE, :]
    frame = _body_frame(body[..., _SHOULDERS[0], :] - body[..., _SHOULDERS[1], :])
    between_hands = (hands[..., 0, :] - hands[..., 1, :]) * hands_seen.prod(-2)
    palms = (body[..., _THUMBS, :] - body[..., _PINKIES, :]) * hands_seen
    hand_steps = _step(to_head[..., 0, :], hands_seen > 0.5)

    parts = [
        present,
        posed,
        poses[..., 3],
        body * seen * 2,
        np.tanh(to_head[..., 0, :] * 5) * hands_seen,
        np.tanh(to_head[..., 0, :] @ frame * 4) * hands_seen,
        body[..., [*_ELBOWS, *_WRISTS], :] @ frame * seen[..., [*_ELBOWS, *_WRISTS], :] * 3,
        (body[..., _WRISTS, :] - body[..., _ELBOWS, :]) * hands_seen * 4,
        (body[..., _INDEXES, :] - body[..., _WRISTS, :]) * hands_seen * 8,
        *(near * hands_seen for near in near_head),
        np.tanh(between_hands * 4),
        np.tanh(palms * 20),
        np.tanh(np.abs(hand_steps) * 25),
        gaze,
        gaze[..., None, :] @ frame,
        np.tanh(_step(body[..., _MOVERS, :2], seen[..., _MOVERS, :] > 0.5) * 12),
        np.tanh(_step(gaze, posed[..., None]) * 3),
        np.tanh(_step(neck[..., :2], posed[..., None]) / scale * 6) * 2,
        np.tanh(_step(neck[..., :2], posed[..., None]) / scale * 40),
        np.tanh(_step(poses[..., _NOSE, :2], posed[..., None]) / scale * 30),
        np.tanh(_step(xyxy, present[..., None]) / scale * 6) * 2,
        boxes.extent(xyxy) / scale,
    ]
    flat = np.concatenate([part.reshape(*present.shape, -1) for part in parts], -1, dtype=np.float32)
    return np.clip(flat, -6, 6) * present[..., None]


def coco_features(windows: Sequence[Window]) -> Floats:
    """Return the skeleton features from COCO's 17 joints alone, with each finger taken to lie at its wrist."""
    return skeleton_features([replace(window, poses=window.poses[:, _COCO]) for window in windows])


def _body_frame(across: Floats) -> Floats:
    """Return (..., 3, 3) matrices that turn points about the vertical until the shoulders face the camera."""
    angle = np.arctan2(across[..., 2], across[..., 0])
    cos = np.cos(angle)
    sin = np.sin(angle)
    frame = np.zeros((*angle.shape, 3, 3), np.float32)
    frame[..., 0, 0] = cos
    frame[..., 2, 0] = sin
    frame[..., 0, 2] = -sin
    frame[..., 2, 2] = cos
    frame[..., 1, 1] = 1
    return frame


def _step(values: Floats, known: Bools) -> Floats:
    """Return the change since the tick before, or zero unless both are known."""
    step = np.zeros_like(values)
    step[:, 1:] = np.diff(values, axis=1) * (known[:, 1:] & known[:, :-1])
    return step


def _mean_nearby(values: Floats, known: Bools) -> Floats:
    padded = np.pad(np.stack([values * known, known]), ((0, 0), (0, 0), (REACH, REACH)))
    total, count = np.lib.stride_tricks.sliding_window_view(padded, 2 * REACH + 1, axis=-1).sum(-1)
    return total / np.maximum(count, 1)


FEATURES = skeleton_features([Window.empty(0, 1)]).shape[-1]
