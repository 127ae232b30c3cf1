"""This script trains the lifter, which turns COCO's 17 flat joints into BlazePose's 33 with depth.

Run it as `WARDSIGHT_DATA=FOLDER python scripts/train_lifter.py`. It takes about 2 minutes of one core, once
`train_symptoms.py` has tracked the same clips. `benchmarks/skeletons.py` measures it, on what it leaves out.
"""

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn
from train_symptoms import DATA, training_samples

from wardsight.core import joints
from wardsight.core.arrays import Floats
from wardsight.core.labels import OTHER
from wardsight.perception.finders import POSES
from wardsight.runtime.progress import silent
from wardsight.runtime.run import Run
from wardsight.sources.skeletons import coco
from wardsight.sources.skeletons.lifting import ANCHORS, BLOCKS, WEIGHTS_FILE, normalised
from wardsight.training.clip_features import clip_features_of
from wardsight.training.learner import Schedule
from wardsight.training.loop import train
from wardsight.training.views import VIEWS

LEFT_OUT_PEOPLE = ("s001", "s007", "s008", "s009")
LEFT_OUT_FOLDER = "urfall"
WIDTH, ROWS, STEPS = 192, 256, 9000
MOST_OF_A_TRACK = 60
"""No more poses are taken from one track, so that long clips do not outweigh the rest."""


class Lifter(nn.Module):
    """This is the network that `wardsight.sources.skeletons.lifting` runs."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(coco.COUNT * 3, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)) for _ in range(BLOCKS)
        )
        self.last = nn.Linear(WIDTH, joints.COUNT * 3 + 1)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = self.first(inputs.flatten(1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.last(hidden)


def training_poses() -> Floats:
    """Return (n, 33, 4) poses and their mirror images, at 100 pixels to a metre."""
    rng, found = np.random.default_rng(0), []
    for sample in training_samples():
        if (sample.subject or "").lower() in LEFT_OUT_PEOPLE or sample.file.is_relative_to(DATA / LEFT_OUT_FOLDER):
            continue
        for view in clip_features_of(sample.file, sample.digest, POSES, VIEWS[:1] if sample.label == OTHER else VIEWS):
            for track in view.tracks.values():
                rows = rng.permutation(np.flatnonzero(track.posed))[:MOST_OF_A_TRACK]
                for side in (track, track.mirrored()):
                    found.append(side.poses[rows])
                    found[-1][..., :3] *= 100 / side.metre[rows, None, None]
    return np.concatenate(found)


def batch_of(poses: Floats, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    """Return the inputs, the joints to give, each joint's weight in the loss, and the log scale to give.

    The inputs are spoilt as other pose networks would give them: noisy, with wider hips, and with joints missing.
    """
    poses = poses[rng.integers(len(poses), size=ROWS)]
    turned = (poses[..., 0] + 1j * poses[..., 1]) * np.exp(1j * rng.normal(0, 0.12, (ROWS, 1)))
    poses[..., 0], poses[..., 1] = turned.real, turned.imag
    points = poses[:, coco.IN_BLAZEPOSE][..., [0, 1, 3]]
    hips = points[:, coco.HIPS, :2]
    points[:, coco.HIPS, :2] += (hips - hips.mean(1, keepdims=True)) * rng.uniform(0, 0.3, (ROWS, 1, 1))
    points[..., :2] += rng.normal(size=(ROWS, coco.COUNT, 2)) * rng.choice([0, 0.5, 1.5], (ROWS, 1, 1))
    missing = rng.random((ROWS, coco.COUNT)) < rng.choice([0, 0, 0.1], (ROWS, 1))
    missing[:, coco.HEAD] |= rng.random((ROWS, len(coco.HEAD))) < rng.choice([0, 0, 0.3], (ROWS, 1))
    missing[:, coco.KNEES[0] :] |= rng.random((ROWS, 1)) < 0.1
    points[missing, 2] = 0
    inputs, centre, size = normalised(points)
    poses[..., :2] -= centre
    parts = inputs, poses[..., :3] / size, np.maximum(poses[..., 3:], 0.1), np.log(100 / size.ravel())
    return tuple(torch.from_numpy(part.astype(np.float32)) for part in parts)


def main() -> None:
    poses = training_poses()
    print(f"{len(poses):,} poses")
    torch.manual_seed(0)
    network = Lifter()

    def loss(_: int, batch: tuple[torch.Tensor, ...]) -> torch.Tensor:
        inputs, wanted, weights, scale = batch
        with torch.autocast("cpu", enabled=False):  # a finger's place needs more digits than bf16 has
            outputs = network(inputs)
        errors = outputs[:, :-1].reshape(wanted.shape) - wanted
        from_anchor = errors - errors[:, coco.IN_BLAZEPOSE][:, ANCHORS]
        return ((errors.abs() + 2 * from_anchor.abs()) * weights).mean() + 0.3 * (outputs[:, -1] - scale).abs().mean()

    def batch_at(step: int) -> tuple[torch.Tensor, ...]:
        return batch_of(poses, np.random.default_rng(step))

    train([network], batch_at, loss, Schedule(STEPS, 3e-3, decay=0.01), "", Run(0, silent, "cpu"))
    save_file({name: values.numpy().astype(np.float16) for name, values in network.state_dict().items()}, WEIGHTS_FILE)


if __name__ == "__main__":
    main()
