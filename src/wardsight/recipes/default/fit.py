"""Fitting the `default` recipe.

One skeleton network is trained for each fold of the people, and together they are the model's ensemble. Each
scores the fold that it has not seen, and everything after the networks is fitted on those honest scores.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

from wardsight.actions.decisions import Classes
from wardsight.actions.features.appearance import ENCODER
from wardsight.actions.features.skeleton import FEATURES, skeleton_features
from wardsight.actions.model import Linear, evidence_of
from wardsight.actions.networks.tcn import TCN, Ensemble, tick_loss
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.actions.networks.trained import stored_tensors
from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.perception.finders import POSES
from wardsight.recipes.default.fit_heads import fit_heads
from wardsight.recipes.default.heads import ActionHeads
from wardsight.recipes.default.held_out_bouts import HeldOutBout, held_out_bouts, with_embeddings
from wardsight.recipes.default.model import DefaultModel, ensemble_of
from wardsight.recipes.default.settings import DefaultSettings
from wardsight.recipes.default.walkers import walkers_for
from wardsight.runtime.run import Run
from wardsight.training.batches import Batch, BatchSampler, reuse_batches
from wardsight.training.calibration import fit_calibration
from wardsight.training.clips import Clip, prepare_clips
from wardsight.training.datasets.samples import Sample
from wardsight.training.examples import Example, examples_of
from wardsight.training.learner import Schedule
from wardsight.training.localisation import TickLogits, localise_actions
from wardsight.training.loop import tensor_for, train
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import ScoredBouts, held_out_figures, training_record
from wardsight.training.views import VIEWS


def fit(samples: Sequence[Sample], shape: DefaultSettings, run: Run) -> Fitted:
    if shape.members < 2:
        raise InputError("members: each is judged on the fold that it holds out, so give two or more")
    if any(sample.has_pixels for sample in samples):
        for network in (*POSES.networks, *ENCODER.networks):  # a failed download should not come after the training
            network.prepare()
    classes, clips, errors = prepare_clips(samples, POSES, VIEWS, run, shape.members)
    steps = shape.steps or int(np.clip(5 * len(clips), 600, 5000))
    examples = localise_actions(
        clips, classes, lambda known, first: _locator(known, classes, first, min(600, steps // 3), run)
    )
    walkers = walkers_for(clips, shape.members)
    examples += [example for clip in walkers for example in examples_of(clip)]

    torch.manual_seed(run.seed)
    networks = [TCN(FEATURES, len(classes), shape) for _ in range(shape.members)]
    _train(networks, BatchSampler(examples, classes, run.seed).at, steps, "Training the skeleton network", run)

    trials = with_embeddings(
        held_out_bouts(clips + walkers, examples, networks, classes, run.progress), classes, run.progress
    )
    # Where some of a class's clips are timed, its place in the others is only a network's guess.
    timed = {clip.label for clip in clips if clip.label and clip.sample.span}
    known = [t for t in trials if t.truth is not None and (t.truth not in timed or t.clip.sample.span)]
    calibration = fit_calibration([(trial.bout, trial.window, trial.truth or 0) for trial in known], classes)
    heads, *by_fold = fit_heads(trials, classes, shape.members)
    training = training_record(
        samples,
        clips,
        classes,
        run.seed,
        steps,
        held_out_figures(clips, classes, _judged(trials, calibration, by_fold)),
    )
    blind = [replace(each, by_appearance=None) for each in by_fold]
    training.held_out_skeleton_only = held_out_figures(clips, classes, _judged(trials, calibration, blind))
    skeleton = ensemble_of(classes, shape, stored_tensors(Ensemble(networks))).in_torch()
    return Fitted(DefaultModel(classes, shape.reach, skeleton, heads, calibration), training, errors)


def _train(networks: Sequence[TCN], batch_at: Callable[[int], Batch], steps: int, stage: str, run: Run) -> None:
    """Network k never sees a row of fold k."""

    def loss(fold: int, batch: Batch) -> torch.Tensor:
        network, rows = networks[fold], batch.folds != fold
        return tick_loss(
            network(tensor_for(network, batch.features[rows])).float(), tensor_for(network, batch.targets[rows])
        )

    train(networks, batch_at, loss, Schedule(steps, 3e-3, decay=0.25), stage, run)


def _locator(examples: Sequence[Example], classes: Classes, first_round: bool, steps: int, run: Run) -> TickLogits:
    """A small network, which in the first round sees one tick at a time."""
    torch.manual_seed(run.seed)
    network = TCN(FEATURES, len(classes), TcnSettings(members=1, width=64, dilations=(0,) if first_round else (1, 2)))
    stage = "Finding where each action lies" if first_round else "Settling where each action lies"
    _train([network], reuse_batches(BatchSampler(examples, classes, run.seed, staged=False).at, 2), steps, stage, run)

    @torch.no_grad()
    def logits(example: Example) -> Floats:
        return network(torch.from_numpy(skeleton_features([example.window, example.window.mirrored()]))).mean(0).numpy()

    return logits


def _judged(
    trials: Sequence[HeldOutBout], calibration: Linear, by_fold: Sequence[ActionHeads]
) -> dict[Clip, ScoredBouts]:
    """The bouts of each clip as recorded, by the heads that have not seen it."""
    judged = defaultdict[Clip, ScoredBouts](list)
    for trial in (trial for trial in trials if trial.view is trial.clip.views[0]):
        probabilities = np.exp(calibration(evidence_of(trial.bout, trial.window)))
        look = None if trial.looks is None else trial.looks.copy
        probabilities = by_fold[trial.clip.fold].refined(probabilities, trial.bout.pooled, trial.summary.copy, look)
        judged[trial.clip].append((trial.bout, probabilities))
    return judged


TRAINER = Trainer(fit)
