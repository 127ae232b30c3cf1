"""The lifter estimates what models read and 17 flat joints lack: depth, fingers, and pixels to a metre.

It is a small residual perceptron, in the manner of Martinez et al. (2017), which `scripts/train_lifter.py` teaches to
give BlazePose's 33 joints. It moves no joint that was seen, and gives no confidence to a limb that was not.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from wardsight.core import joints
from wardsight.core.arrays import Floats, Tensors
from wardsight.sources.skeletons import coco

WEIGHTS_FILE = Path(__file__).parents[2] / "builtin" / "lifter.safetensors"
BLOCKS = 2
ANCHORS = np.array([0, 1, 1, 1, 2, 2, 2, 3, 4, 0, 0, 5, 6, 7, 8, *coco.WRISTS * 4, 11, 12, 13, 14, *coco.ANKLES * 3])
"""This gives the COCO joint that each of BlazePose's is, or lies next to."""
MIN_JOINTS = 5
MIN_METRE = 30
"""A pose is read if so many joints and a shoulder are seen, at so many pixels to a metre, as in video."""

_BATCH = 4096


def lift(points: Floats) -> tuple[Floats, Floats]:
    """Return `People.poses` and `People.metre` for (n, 17, 3) points."""
    if len(points) > _BATCH:
        halves, metres = zip(*map(lift, np.array_split(points, 2)), strict=True)
        return np.concatenate(halves), np.concatenate(metres)
    inputs, centre, size = normalised(points)
    outputs = _network(inputs.reshape(len(points), coco.COUNT * 3), _shipped_weights())
    estimate = outputs[:, :-1].reshape(-1, joints.COUNT, 3)
    # Each joint moves with its anchor, to where that was seen.
    estimate[..., :2] += (inputs[..., :2] - inputs[..., 2:] * estimate[:, coco.IN_BLAZEPOSE, :2])[:, ANCHORS]
    estimate *= size
    estimate[..., :2] += centre
    metre = np.exp(outputs[:, -1].clip(-5, 5)) * size.ravel()
    seen = points[..., 2] >= coco.SEEN
    readable = (seen.sum(1) >= MIN_JOINTS) & seen[:, coco.SHOULDERS].any(1) & (metre >= MIN_METRE)
    poses = np.concatenate([estimate, _visibility(points[..., 2])[:, ANCHORS, None]], -1, dtype=np.float32)
    return poses * readable[:, None, None], (metre * readable).astype(np.float32)


def normalised(points: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the network's (n, 17, 3) inputs, and the (n, 1, 2) centres and (n, 1, 1) sizes that were taken out.

    An input is a joint's x and y times its weight, and that weight: 1 if it is seen, and 0 if it is hidden.
    """
    weights = np.minimum(_confidence(points[..., 2:]) / joints.SEEN, 1)
    total = weights.sum(1, keepdims=True) + 1e-6
    centre = (points[..., :2] * weights).sum(1, keepdims=True) / total
    offsets = points[..., :2] - centre
    size = np.maximum(np.sqrt((offsets**2 * weights).sum((1, 2), keepdims=True) / total), 1)
    return np.concatenate([offsets / size * weights, weights], -1, dtype=np.float32), centre, size


def _confidence(scores: Floats) -> Floats:
    """Turn the peaks of heat maps, which are seldom near 1, into confidences as BlazePose gives them."""
    return np.interp(scores, [0.1, coco.SEEN, 0.6], [0, joints.SEEN, 1])


def _visibility(scores: Floats) -> Floats:
    """Return (n, 17) confidences. BlazePose sees a head, or a pair of shoulders or hips, as a whole from any side."""
    confidence = _confidence(scores)
    for part in (coco.HEAD, coco.SHOULDERS, coco.HIPS):
        confidence[:, part] = confidence[:, part].max(1, keepdims=True)
    return confidence


def _network(inputs: Floats, weights: Tensors) -> Floats:
    def layer(name: str, values: Floats) -> Floats:
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    hidden = layer("first", inputs)
    for block in range(BLOCKS):
        hidden += layer(f"blocks.{block}.2", np.maximum(layer(f"blocks.{block}.0", hidden), 0))
    return layer("last", hidden)


@cache
def _shipped_weights() -> Tensors:
    return {name: values.astype(np.float32) for name, values in load_file(WEIGHTS_FILE).items()}
