"""The training loop. One network for each fold learns from the same batches, less the rows that it holds out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional

from wardsight.arrays import Floats, Ints
from wardsight.runtime.engine import precision
from wardsight.runtime.threads import POOL

IGNORED = -1


@dataclass(frozen=True)
class Batch:
    """features: (rows, ticks, features). targets: (rows, ticks) classes, 0 for none, or `IGNORED`. folds: (rows,)."""

    features: Floats
    targets: Ints
    folds: Ints


def train(networks: Sequence[torch.nn.Module], batches: Iterable[Batch], steps: int, rate: float = 3e-3) -> None:
    """Network k never sees a row of fold k."""
    optimisers = [torch.optim.AdamW(net.parameters(), rate, weight_decay=0.25, fused=True) for net in networks]
    warm_up = max(0.1, 2 / steps)  # torch divides by zero if it lasts one step
    schedules = [torch.optim.lr_scheduler.OneCycleLR(each, rate, steps, pct_start=warm_up) for each in optimisers]
    mixed = precision() == "bf16"

    def step(fold: int, batch: Batch) -> None:
        rows = batch.folds != fold
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            logits = networks[fold](torch.from_numpy(batch.features[rows]))
        _loss(logits.float(), torch.from_numpy(batch.targets[rows]).long()).backward()
        torch.nn.utils.clip_grad_norm_(networks[fold].parameters(), 1.0, foreach=True)
        optimisers[fold].step()
        optimisers[fold].zero_grad()
        schedules[fold].step()

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # networks this small gain more from a core each than from sharing them all
    try:
        for batch in batches:
            list(POOL.map(step, range(len(networks)), [batch] * len(networks)))
    finally:
        torch.set_num_threads(threads)


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Each tick should be right, and so should the mean over a row's action, which is what names a bout."""
    each = functional.cross_entropy(logits.mT, targets, ignore_index=IGNORED, reduction="none", label_smoothing=0.02)
    labels = targets.max(1).values
    inside = ((targets == labels[:, None]) & (targets != IGNORED)).float()
    pooled = (logits * inside[..., None]).sum(1) / inside.sum(1, keepdim=True).clamp(min=1)
    whole = functional.cross_entropy(pooled, labels, ignore_index=IGNORED, reduction="none", label_smoothing=0.02)
    return each.sum() / (targets != IGNORED).sum().clamp(min=1) + whole.sum() / max(len(labels), 1)
