"""Each person is taught by the cells around their box's centre, and a cell's score is the overlap that its box has.

The cells are weighted as in TTFNet (Liu et al., 2020), and the score has a quality focal loss (Li et al., 2020).
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from detector.composites import SIDE, Composite
from wardsight.core import boxes
from wardsight.runtime.architectures.small_detector import CELL, DIRECTION, HIPS, REACH, SCORE, SIDES

CORE = 0.36
"""A person's cells lie within this share of their box's half width and half height."""
MARGIN = 0.6
"""The cells from there to this share may score high or low."""
BOX_WEIGHT, REGION_WEIGHT = 2.0, 1.0

_MIDDLES = ((np.mgrid[: SIDE // CELL, : SIDE // CELL][::-1].reshape(2, -1).T + 0.5) * CELL).astype(np.float32)


def loss_of(answers: Tensor, composite: Composite) -> Tensor:
    """Return the loss of the (channels, rows, columns) answers for one composite, summed over its people."""
    answers = answers.flatten(1).T
    cells, owners, weights, background = _assigned(composite)
    scores = answers[:, SCORE]
    loss = (_focal(scores, torch.zeros_like(scores)) * torch.from_numpy(background)).sum() * 0.25
    if not len(cells):
        return loss
    own, weights = answers[cells], torch.from_numpy(weights)
    xyxy = torch.from_numpy(composite.xyxy[owners]).float()
    middles = torch.from_numpy(_MIDDLES[cells])
    wanted = torch.cat([middles - xyxy[:, :2], xyxy[:, 2:] - middles], 1).clamp(min=1)
    sides = own[:, SIDES].clamp(max=5).exp() * CELL
    shared = _area(torch.minimum(sides, wanted))
    overlap = shared / (_area(sides) + _area(wanted) - shared)
    loss = loss + (weights * (2 * _focal(own[:, SCORE], overlap.detach()) - BOX_WEIGHT * overlap.log())).sum()

    regions = torch.from_numpy(composite.regions[owners]).float()
    posed = regions.isfinite().all(1)
    own, xyxy, (hips, up) = own[posed], xyxy[posed], regions[posed].split(2, 1)
    length, reach = (xyxy[:, 2:] - xyxy[:, :2]).amax(1, keepdim=True), up.norm(dim=1, keepdim=True)
    errors = (own[:, HIPS] - (hips - (xyxy[:, :2] + xyxy[:, 2:]) / 2) / length).abs().sum(1)
    errors = errors + 0.5 * (own[:, DIRECTION] - up / reach).square().sum(1)
    errors = errors + (own[:, REACH] - (reach / length).log()[:, 0]).abs()
    return loss + REGION_WEIGHT * (weights[posed] * errors).sum()


def _assigned(composite: Composite) -> tuple[np.ndarray, ...]:
    """Return the cells that teach a person, whose each is, its weight, and every cell's weight as background."""
    background = np.ones(len(_MIDDLES), np.float32)
    xyxy, taught = composite.xyxy, composite.taught
    if not len(xyxy):
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32), background
    halves = np.maximum(boxes.extent(xyxy) / 2, 0.75 * CELL / CORE)
    distances = np.linalg.norm((_MIDDLES[:, None] - boxes.centre(xyxy)) / halves, axis=2)
    background[(distances[:, ~taught] < 1).any(1)] = 0
    distances[:, ~taught] = np.inf
    nearest, owners = distances.min(1), distances.argmin(1)
    background *= np.clip((nearest - CORE) / (MARGIN - CORE), 0, 1) ** 2
    cells = np.flatnonzero(nearest < CORE)
    owners, weights = owners[cells], np.exp(-1.5 * (nearest[cells] / CORE) ** 2)
    return cells, owners, (weights / np.bincount(owners, weights)[owners]).astype(np.float32), background


def _area(sides: Tensor) -> Tensor:
    return (sides[:, :2] + sides[:, 2:]).prod(1)


def _focal(logits: Tensor, wanted: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return entropy * (logits.sigmoid() - wanted).square()
