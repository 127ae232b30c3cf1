"""This module fits the three conditions of a fall together, from labels of whole clips."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from falls.cases import WEIGHTS, Case
from wardsight.actions.falls.detector import Conditions
from wardsight.actions.falls.features import Features

INPUTS = {
    "on the floor": (
        "floor", "lying", "crouching", "nobody", "up", "gone_below", "narrow_at_lower_edge", "height", "flatness",
        "drop_in_6_ticks", "feet_dropped", "trunk", "hips_above_ankles", "box_jump", "lost", "untracked",
    ),
    "not there before": (
        "floor_before", "floor_gain", "likeness", "bed_to_floor", "furniture_before", "short_drop", "drop_in_6_ticks",
        "rose_afterwards", "box_jump", "brief_track", "untracked",
    ),
    "not lowering themselves": (
        "drop", "drop_in_3_ticks", "abruptness", "landing_speed", "landing_abruptness", "log_duration",
        "sank_afterwards", "flatness_before", "hips_above_knees_before", "bed_to_floor", "untracked",
    ),
}  # fmt: skip
"""The features that each condition may read."""
PENALTY = 4e-4
"""This multiplies the squared weights of the standardised features."""


def fit_conditions(cases: Sequence[Case], features: Sequence[Sequence[Features]]) -> Conditions:
    """Return the conditions. features: those of each look of each case."""
    names = list(features[0][0])
    inputs = np.array([[look[name] for name in names] for looks in features for look in looks], np.float32)
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-3
    standardised = torch.from_numpy((inputs - mean) / spread)
    owners = torch.from_numpy(np.repeat(np.arange(len(cases)), [len(looks) for looks in features]))
    allowed = torch.tensor([[name in own for own in INPUTS.values()] for name in names])
    truth = torch.tensor([float(case.fall) for case in cases])
    shares = torch.tensor([WEIGHTS[case.kind] for case in cases])
    weight, bias = torch.zeros(allowed.shape, requires_grad=True), torch.ones(len(INPUTS), requires_grad=True)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        log_probability = functional.logsigmoid(standardised @ (weight * allowed) + bias).sum(1).clamp(-40, -1e-6)
        odds = (log_probability - torch.log(-torch.expm1(log_probability))).exp()
        # Summing the odds lets a case's likeliest look stand for it, and still gives the others a gradient.
        logits = torch.zeros(len(cases)).index_add(0, owners, odds).log()
        errors = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
        total = errors @ shares / shares.sum() + PENALTY * weight.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    raw = (weight * allowed).detach().numpy() / spread[:, None]
    offsets = bias.detach().numpy() - mean @ raw
    return {
        title: {"bias": round(float(offset), 3)}
        | {name: round(float(value), 3) for name, value in zip(names, column, strict=True) if name in INPUTS[title]}
        for title, column, offset in zip(INPUTS, raw.T, offsets, strict=True)
    }
