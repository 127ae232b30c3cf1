"""This module fits the `default` recipe.

One skeleton network is trained for each fold of the people, and together they are the model's ensemble. Each scores the
fold that it has not seen, and everything after the networks is fitted on those held-out scores.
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
from wardsight.actions.networks.skeleton_ensemble import ensemble_of
from wardsight.actions.networks.tcn import TCN, Ensemble, tick_loss
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.actions.networks.trained import stored_tensors
from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.perception.finders import POSES
from wardsight.recipes.default.fit_heads import fit_heads
from wardsight.recipes.default.heads import ActionHeads
from wardsight.recipes.default.held_out_bouts import HeldOutBout, held_out_bouts, with_embeddings
from wardsight.recipes.default.model import DefaultModel
from wardsight.recipes.default.settings import FIT, DefaultSettings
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


def fit(samples: Sequence[Sample], settings: DefaultSettings, run: Run) -> Fitted:
    """Train the skeleton networks, and then fit the calibration and the action heads on their held-out bouts."""
    if settings.members < 2:
        raise InputError("members: each is judged on the fold that it holds out, so give two or more")
    if any(sample.has_pixels for sample in samples):
        for network in (*POSES.networks, *ENCODER.networks):  # a failed download should not come after the training
            network.prepare()
    classes, clips, errors = prepare_clips(samples, POSES, VIEWS, run, settings.members)
    if settings.general_falls and not classes.fall:
        raise InputError("general_falls: the model needs a class called fall, so give it a few clips of falls")
    steps = settings.steps or int(np.clip(FIT.steps_per_clip * len(clips), FIT.min_steps, FIT.max_steps))
    localiser_steps = min(FIT.max_localiser_steps, steps // 3)
    examples = localise_actions(
        clips, classes, lambda known, first_round: _localiser(known, classes, first_round, localiser_steps, run)
    )
    walkers = walkers_for(clips, settings.members)
    examples += [example for clip in walkers for example in examples_of(clip)]

    torch.manual_seed(run.seed)
    networks = [TCN(FEATURES, len(classes), settings) for _ in range(settings.members)]
    train_members(networks, BatchSampler(examples, classes, run.seed).at, steps, "Training the skeleton network", run)

    bouts = held_out_bouts(clips + walkers, examples, networks, classes, run.progress)
    bouts = with_embeddings(bouts, classes, run.progress)
    # Where some of a class's clips are timed, its place in the others is only a network's guess.
    timed_classes = {clip.label for clip in clips if clip.label and clip.sample.span}
    certain = [
        (each.bout, each.window, each.truth)
        for each in bouts
        if each.truth is not None and (each.truth not in timed_classes or each.clip.sample.span)
    ]
    calibration = fit_calibration(certain, classes)
    heads, *by_fold = fit_heads(bouts, classes, settings.members)

    figures = held_out_figures(clips, classes, _scored_bouts(bouts, calibration, by_fold))
    training = training_record(samples, clips, classes, run.seed, steps, figures)
    without_appearance = [replace(each, by_appearance=None) for each in by_fold]
    training.held_out_skeleton_only = held_out_figures(
        clips, classes, _scored_bouts(bouts, calibration, without_appearance)
    )
    skeleton = ensemble_of(classes, settings, stored_tensors(Ensemble(networks))).in_torch()
    model = DefaultModel(classes, settings, skeleton, heads, calibration)
    return Fitted(model, training, errors)


def train_members(networks: Sequence[TCN], batch_at: Callable[[int], Batch], steps: int, stage: str, run: Run) -> None:
    """Train the networks side by side, so that network k never sees a row of fold k."""

    def loss(fold: int, batch: Batch) -> torch.Tensor:
        network = networks[fold]
        rows = batch.folds != fold
        return tick_loss(
            network(tensor_for(network, batch.features[rows])).float(), tensor_for(network, batch.targets[rows])
        )

    train(networks, batch_at, loss, Schedule(steps, FIT.learning_rate, decay=FIT.weight_decay), stage, run)


def _localiser(examples: Sequence[Example], classes: Classes, first_round: bool, steps: int, run: Run) -> TickLogits:
    """Train a small network to score ticks. In the first round it sees one tick at a time."""
    torch.manual_seed(run.seed)
    network = TCN(
        FEATURES,
        len(classes),
        TcnSettings(members=1, width=FIT.localiser_width, dilations=(0,) if first_round else (1, 2)),
    )
    stage = "Finding where each action lies" if first_round else "Settling where each action lies"
    train_members(
        [network], reuse_batches(BatchSampler(examples, classes, run.seed, synthetic=False).at, 2), steps, stage, run
    )

    @torch.no_grad()
    def logits(example: Example) -> Floats:
        return network(torch.from_numpy(skeleton_features([example.window, example.window.mirrored()]))).mean(0).numpy()

    return logits


def _scored_bouts(
    bouts: Sequence[HeldOutBout], calibration: Linear, by_fold: Sequence[ActionHeads]
) -> dict[Clip, ScoredBouts]:
    """Give the bouts of each clip, as it was recorded, their probabilities by the heads that have not seen it."""
    scored = defaultdict[Clip, ScoredBouts](list)
    for each in bouts:
        if each.view is each.clip.views[0]:
            probabilities = np.exp(calibration(evidence_of(each.bout, each.window)))
            embeddings = None if each.embeddings is None else each.embeddings.copy
            refined = by_fold[each.clip.fold].refined(probabilities, each.bout.pooled, each.summary.copy, embeddings)
            scored[each.clip].append((each.bout, refined))
    return scored


TRAINER = Trainer(fit)
