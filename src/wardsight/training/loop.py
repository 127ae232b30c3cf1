"""This is the one training loop, for every network of every recipe."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from wardsight.actions.networks.mixed_precision import mixed_precision
from wardsight.runtime.run import Run
from wardsight.runtime.threads import POOL, read_ahead
from wardsight.training.checkpoints import Checkpoint
from wardsight.training.learner import Learner, Schedule

CHECKPOINT_SECONDS = 45.0


def train[B](
    networks: Sequence[nn.Module],
    batch_at: Callable[[int], B],
    loss: Callable[[int, B], torch.Tensor],
    schedule: Schedule,
    stage: str,
    run: Run,
    after_step: Callable[[int], None] = lambda done: None,
) -> None:
    """Train networks side by side on the same batches, and leave them on the CPU in evaluation mode.

    batch_at: depends on the step alone, so that a resumed run ends as an unbroken one would.
    loss: of the network at that place. Several networks run on threads, and so must draw no random numbers.
    after_step: is given the number of steps done, before any checkpoint of them.
    """
    device = torch.device(run.device)
    learners = [Learner(network.to(device).train(), schedule) for network in networks]
    checkpoint = Checkpoint(run.key, stage, learners)

    def step(index: int, batch: B) -> None:
        with mixed_precision(device.type):
            value = loss(index, batch)
        learners[index].learn(value)

    first, saved = checkpoint.restore(), monotonic()
    run.progress(stage, 0, schedule.steps)
    # Small networks gain more from a core each than from sharing them all.
    with torch_threads(1 if len(networks) > 1 else torch.get_num_threads()):
        for done, batch in enumerate(read_ahead(map(batch_at, range(first, schedule.steps)), 2), first + 1):
            if len(networks) > 1:
                list(POOL.map(step, range(len(networks)), [batch] * len(networks)))
            else:
                torch.manual_seed(run.seed * 1_000_003 + done)
                step(0, batch)
            after_step(done)
            if done == schedule.steps or monotonic() - saved > CHECKPOINT_SECONDS:
                checkpoint.save(done, finished=done == schedule.steps)
                saved = monotonic()
            run.progress(stage, done, schedule.steps)
    for network in networks:
        network.cpu().eval()


def tensor_for(network: nn.Module, values: NDArray[Any]) -> torch.Tensor:
    """Return an array as a tensor on the network's device."""
    return torch.from_numpy(np.ascontiguousarray(values)).to(next(network.parameters()).device)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Let torch use `count` threads inside this context."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
