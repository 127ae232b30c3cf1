"""This module fits Res-TCN as its paper's section III describes: plain Adam, on one cycle of a cosine.

The network that is kept learns from everyone. A second one, without one fold of the people, serves only to calibrate
it and to measure it, and so changes no clip's action.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch

from wardsight.actions.networks.restcn import ClipResTCN, fusion_distillation_loss
from wardsight.actions.networks.trained import stored_tensors
from wardsight.core.arrays import Bools, Ints
from wardsight.perception.finders import POSES
from wardsight.recipes.restcn.as_written import COORDINATES, ClipResTcnModel, clip_network_of, coordinates_of
from wardsight.recipes.restcn.settings import FIT, ResTcnSettings
from wardsight.runtime.run import Run
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.samples import Sample
from wardsight.training.epochs import Epochs
from wardsight.training.learner import Schedule
from wardsight.training.loop import tensor_for, train
from wardsight.training.trainer import Fitted
from wardsight.training.validation import calibrate_on_held_out, training_record
from wardsight.training.views import VIEWS
from wardsight.training.whole_clips import check_trimmed, output_indices, whole_clip_examples


def fit_as_written(samples: Sequence[Sample], settings: ResTcnSettings, run: Run) -> Fitted:
    """Train on every clip and on its mirror copy, which the paper's data holds."""
    check_trimmed(samples)
    classes, clips, errors = prepare_clips(samples, POSES, VIEWS[:1], run)
    examples = whole_clip_examples(clips)
    truths, outputs = output_indices(examples, classes)
    inputs = np.array([[coordinates_of(each.window), coordinates_of(each.window.mirrored())] for each in examples])

    def trained(chosen: Bools, stage: str) -> tuple[ClipResTcnModel, int]:
        rows, labels = inputs[chosen].reshape(-1, *inputs.shape[2:]), truths[chosen].repeat(2)
        torch.manual_seed(run.seed)
        network = ClipResTCN(COORDINATES, outputs, settings.widths)
        epochs = Epochs(len(rows), FIT.paper_batch_size, run.seed)
        steps = settings.steps or FIT.paper_epochs * epochs.steps

        def loss(_: int, batch: Ints) -> torch.Tensor:
            logits = network(tensor_for(network, rows[batch])).float()
            return fusion_distillation_loss(
                logits, tensor_for(network, labels[batch]), settings.temperature, settings.distillation
            )

        schedule = Schedule(steps, FIT.paper_learning_rate, shape="cosine", max_gradient_norm=math.inf)
        train([network], epochs.at, loss, schedule, stage, run)
        stored = clip_network_of(outputs, settings.widths, stored_tensors(network))
        return ClipResTcnModel(classes, outputs, stored.in_torch()), steps

    unseen = np.array([clip.fold == 0 for clip in clips])
    model, steps = trained(np.ones_like(unseen), "Training Res-TCN on everyone")
    validation_model, _ = trained(~unseen | unseen.all(), "Training Res-TCN on most people")
    model.calibration, figures = calibrate_on_held_out(
        validation_model, [clip for clip in clips if not clip.fold], examples, run.progress
    )
    return Fitted(model, training_record(samples, clips, classes, run.seed, steps, figures), errors)
