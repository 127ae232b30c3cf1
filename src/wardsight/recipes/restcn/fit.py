"""This module fits the `restcn` recipe.

The model is the mean of networks that learn side by side. The validation network holds out one fold of the people, on
whom it is then calibrated and measured. The others learn from everyone.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from wardsight.actions.features.skeleton import FEATURES, coco_features
from wardsight.actions.networks.restcn import ResTCN, distilled_loss
from wardsight.actions.networks.tcn import Ensemble
from wardsight.actions.networks.trained import stored_tensors
from wardsight.perception.finders import POSES
from wardsight.recipes.restcn.fit_as_written import fit_as_written
from wardsight.recipes.restcn.model import ResTcnModel, network_of
from wardsight.recipes.restcn.settings import FIT, ResTcnSettings
from wardsight.runtime.run import Run
from wardsight.training.batches import SAMPLING, Batch, BatchSampler, reuse_batches
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.samples import Sample
from wardsight.training.learner import Schedule
from wardsight.training.localisation import discriminant_localiser, localise_actions
from wardsight.training.loop import tensor_for, train
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import calibrate_on_held_out, training_record
from wardsight.training.views import VIEWS

VALIDATION = 1
"""This is the place of the validation network among the members."""
RECORDED_ONLY = replace(
    SAMPLING, still_picture_weight=0, busy_hands_weight=0, held_pose_weight=0, going_down_weight=0, stooping_weight=0,
    getting_up_weight=0, into_elbow_chance=0, restyled_chance=0,
)  # fmt: skip


def fit(samples: Sequence[Sample], settings: ResTcnSettings, run: Run) -> Fitted:
    """Train the networks, and calibrate their mean by the validation network's held-out fold."""
    if settings.as_written:
        return fit_as_written(samples, settings, run)
    classes, clips, errors = prepare_clips(samples, POSES, VIEWS, run)
    examples = localise_actions(
        clips, classes, discriminant_localiser(lambda example: coco_features([example.window])[0], classes)
    )

    torch.manual_seed(run.seed)
    networks = [ResTCN(FEATURES, len(classes), settings.widths) for _ in range(max(settings.members, 2))]
    batches = BatchSampler(
        examples,
        classes,
        run.seed,
        augmented_share=settings.augmented_share,
        features=coco_features,
        settings=SAMPLING if settings.synthetic else RECORDED_ONLY,
    )

    def loss(index: int, batch: Batch) -> torch.Tensor:
        network = networks[index]
        rows = (batch.folds != 0) | (index != VALIDATION)
        logits = network(tensor_for(network, batch.features[rows])).float()
        temperature = settings.temperature if settings.distillation else None
        return distilled_loss(logits, tensor_for(network, batch.targets[rows]), temperature)

    schedule = _schedule(settings, len(clips))
    train(networks, reuse_batches(batches.at, FIT.batch_uses), loss, schedule, "Training Res-TCN", run)
    model, validation_model = (
        ResTcnModel(classes, network_of(classes, settings.widths, stored_tensors(Ensemble(part)), len(part)).in_torch())
        for part in (networks[: settings.members], [networks[VALIDATION]])
    )
    model.calibration, figures = calibrate_on_held_out(
        validation_model, [clip for clip in clips if not clip.fold], examples, run.progress
    )
    return Fitted(model, training_record(samples, clips, classes, run.seed, schedule.steps, figures), errors)


def _schedule(settings: ResTcnSettings, clips: int) -> Schedule:
    if settings.schedule == "paper":
        steps = FIT.paper_epochs * math.ceil(clips / SAMPLING.rows)
        return Schedule(settings.steps or steps, FIT.paper_learning_rate, shape="cosine")
    steps = int(np.clip(FIT.steps_per_clip * clips, FIT.min_steps, FIT.max_steps))
    return Schedule(settings.steps or steps, FIT.learning_rate, decay=FIT.weight_decay, shape="cosine")


TRAINER = Trainer(fit)
