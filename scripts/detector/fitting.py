"""This module trains the student on composites. An interrupted run goes on from its last checkpoint."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from muon import Muon
from torch import Tensor

from detector.composites import Compositor
from detector.losses import loss_of
from detector.student import EARLY, Student
from wardsight.core.arrays import Tensors
from wardsight.runtime.threads import CORES

PARTS, PICTURES = 4, 4
"""A batch has so many parts of so many pictures. A part for each thread is quicker than threads within each layer."""
BACKBONE_RATE, HEAD_RATE = 4e-4, 2e-3
WARM_UP, COOL_DOWN = 0.02, 0.6
"""The rates rise over the first share of the steps, and fall to nothing over the last."""
EARLY_FROM = 0.94
"""The early layers learn only from this share of the steps on."""
STEPS_PER_CHECKPOINT = 100


def fit(compositor: Compositor, steps: int, folder: Path) -> Tensors:
    """Return the trained weights. `folder` keeps the checkpoint, and the weights so far."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    student = Student()
    tensors = [*student.weights.values(), *student.biases.values()]
    early = [each[name] for each in (student.weights, student.biases) for name in each if name.startswith(EARLY)]
    optimisers = _optimisers(student)
    first = _resume(folder / "checkpoint.pt", tensors, optimisers)
    losses = []
    with ThreadPoolExecutor(CORES) as pool:
        for step in range(first, steps):
            for tensor in early:
                tensor.requires_grad_(step >= EARLY_FROM * steps)
            learning = [tensor for tensor in tensors if tensor.requires_grad]
            parts = list(pool.map(partial(_gradients, student, learning, compositor, step), range(PARTS)))
            losses.append(np.mean([loss for loss, _ in parts]))
            for tensor, *gradients in zip(learning, *(gradients for _, gradients in parts), strict=True):
                tensor.grad = sum(gradients) / PARTS
            torch.nn.utils.clip_grad_norm_(learning, 5.0)
            pace = min((step + 1) / (WARM_UP * steps), 1, (steps - step) / (COOL_DOWN * steps))
            for optimiser, rate in optimisers:
                optimiser.param_groups[0]["lr"] = rate * pace
                optimiser.step()
            if (step + 1) % STEPS_PER_CHECKPOINT == 0:
                states = [optimiser.state_dict() for optimiser, _ in optimisers]
                torch.save({"step": step + 1, "tensors": tensors, "states": states}, folder / "checkpoint.pt")
                safetensors.numpy.save_file(student.tensors(), folder / "so-far.safetensors")
                print(f"{time.strftime('%X')}  step {step + 1} of {steps}: loss {np.mean(losses):.3f}", flush=True)
                losses = []
    return student.tensors()


def _optimisers(student: Student) -> list[tuple[torch.optim.Optimizer, float]]:
    """Return each optimiser with its highest rate. Muon takes the head's hidden layers, which start from nothing."""
    hidden = [weight for name, weight in student.weights.items() if name.startswith("head.") and name != "head.answer"]
    backbone = [weight for name, weight in student.weights.items() if not name.startswith("head.")]
    rest = [student.weights["head.answer"], *student.biases.values()]
    adam = partial(torch.optim.AdamW, betas=(0.9, 0.99), fused=True)
    return [(Muon(hidden, HEAD_RATE), HEAD_RATE), (adam(backbone), BACKBONE_RATE), (adam(rest), HEAD_RATE)]


def _resume(file: Path, tensors: list[Tensor], optimisers: list[tuple[torch.optim.Optimizer, float]]) -> int:
    """Load the checkpoint if there is one, and return the number of steps that it has taken."""
    if not file.exists():
        return 0
    saved = torch.load(file, weights_only=True)
    for tensor, values in zip(tensors, saved["tensors"], strict=True):
        tensor.data.copy_(values)
    for (optimiser, _), state in zip(optimisers, saved["states"], strict=True):
        optimiser.load_state_dict(state)
    return saved["step"]


def _gradients(
    student: Student, learning: list[Tensor], compositor: Compositor, step: int, part: int
) -> tuple[float, tuple[Tensor, ...]]:
    rng = np.random.default_rng([step, part])
    composites = [compositor.draw(rng) for _ in range(PICTURES)]
    answers = student(torch.from_numpy(np.stack([composite.pixels for composite in composites])))
    loss = sum(map(loss_of, answers, composites, strict=True)) / PICTURES
    return loss.item(), torch.autograd.grad(loss, learning)
