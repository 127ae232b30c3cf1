"""The `default` recipe: an always-on skeleton network and a gated appearance network, fused and calibrated.

One skeleton network is trained for each fold of the people, and together they are the model's ensemble. Each
scores the fold that it has not seen, and everything after the networks is fitted on those honest scores.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from wardsight.datasets.samples import OTHER, Sample
from wardsight.errors import InputError
from wardsight.features.skeleton import FEATURES
from wardsight.networks.shape import Shape
from wardsight.networks.tcn import TCN, Ensemble
from wardsight.networks.training import train
from wardsight.recipes.batches import Batches
from wardsight.recipes.clips import FOLDS, prepare
from wardsight.recipes.folder import Training
from wardsight.recipes.heads import fit_heads
from wardsight.recipes.heldout import held_out
from wardsight.recipes.locating import located
from wardsight.recipes.model import Model
from wardsight.recipes.progress import Progress, tracked
from wardsight.recipes.trials import trials_of, with_looks


def fit(
    samples: Sequence[Sample], steps: int | None, seed: int, progress: Progress
) -> tuple[Model, Training, list[str]]:
    """The model, an account of its training, and a line for each file that could not be read."""
    classes = [OTHER, *sorted({sample.label for sample in samples} - {OTHER})]
    clips, errors = prepare(samples, classes, seed, progress)
    steps = steps or int(np.clip(5 * len(clips), 600, 5000))
    torch.manual_seed(seed)

    examples = located(clips, classes, min(600, steps // 3), seed, progress)
    found = {int(example.targets.max()) for example in examples}
    if lost := [name for label, name in enumerate(classes) if label and label not in found]:
        raise InputError(f"{lost[0]}: nothing in its clips stands out from the rest; give start and end times")

    shape = Shape(members=FOLDS)
    networks = [TCN(FEATURES, len(classes), shape) for _ in range(FOLDS)]
    batches = Batches(examples, classes, seed).take(steps)
    train(networks, tracked(batches, steps, "Training the skeleton network", progress), steps)

    trials = with_looks(trials_of(clips, examples, networks, classes, progress), classes, progress)
    heads, by_fold = fit_heads(trials, classes)
    skeleton = {name: values.half().numpy() for name, values in Ensemble(networks).state_dict().items()}
    counts = Counter(clip.label for clip in clips)
    training = Training(
        clips={name: counts[label] for label, name in enumerate(classes) if counts[label]},
        subjects=len({clip.sample.subject for clip in clips} - {None}),
        skipped=len(samples) - len(clips),
        seed=seed,
        steps=steps,
        held_out=held_out(clips, trials, by_fold, looking=True),
        held_out_skeleton_only=held_out(clips, trials, by_fold, looking=False),
    )
    return Model(heads, shape, skeleton), training, errors
