"""This module fits scene fusion as its paper's section 4.2 describes: all three members learn whole, by one schedule.

One fold in nine is the validation set, which with a test share of 0.1 makes the paper's 80:10:10.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wardsight.actions.features import word_vectors
from wardsight.actions.model import Linear
from wardsight.actions.networks.backbones import WholeBackbone, backbone
from wardsight.actions.networks.gat import GraphNetwork, Graphs
from wardsight.actions.networks.trained import stored_tensors
from wardsight.core.arrays import Bools, Ints
from wardsight.fusion.evidence import PlainEvidenceFusion
from wardsight.recipes.scenefusion.fitting import augmented_picture, fitted_model, paper_schedule
from wardsight.recipes.scenefusion.members import BackboneEncoder, GraphMember, PixelMember, graph_input, resize_square
from wardsight.recipes.scenefusion.model import FUSED_SUBSETS
from wardsight.recipes.scenefusion.settings import FIT, SceneFusionSettings
from wardsight.runtime.progress import in_parallel
from wardsight.runtime.run import Run
from wardsight.training.best_epoch import BestEpoch
from wardsight.training.datasets.samples import Sample
from wardsight.training.epochs import Epochs
from wardsight.training.loop import tensor_for, train
from wardsight.training.pictures import picture_of, prepare_pictures
from wardsight.training.trainer import Fitted

Inputs = Callable[[Ints, np.random.Generator | None], Any]
"""This gives a network's input for some rows, which is varied at random if a generator is given."""


def fit_as_written(samples: Sequence[Sample], settings: SceneFusionSettings, run: Run) -> Fitted:
    """Train the members, take the templates from their training rows, and weigh them by their validation accuracy."""
    torch.manual_seed(run.seed)
    backbones = {name: WholeBackbone(backbone(name, pretrained=True)) for name in (settings.swin, settings.convnext)}
    pictures, graphs = prepare_pictures(samples, partial(graph_input, as_written=True), FIT.paper_folds, run)
    labels = np.unique(pictures.labels, return_inverse=True)[1]
    classes = int(labels.max()) + 1
    held_out = pictures.folds == 0
    fitter = _Fitter(labels, held_out, settings, run)

    def joined(rows: Ints, _: object) -> Graphs:
        return Graphs.joined([graphs[row] for row in rows])

    def pixels(rows: Ints, rng: np.random.Generator | None) -> torch.Tensor:
        chosen = [pictures.samples[row] for row in rows]
        shown = [augmented_picture(each, rng) if rng else resize_square(picture_of(each).pixels) for each in chosen]
        return torch.from_numpy(np.array(shown))

    def pixel_member(name: str) -> PixelMember:
        torch.manual_seed(run.seed)
        network = nn.Sequential(backbones[name], nn.Linear(backbones[name].features, classes))
        tuned, head = fitter.trained(network, pixels, f"Tuning {name}")
        weight, bias = (values.numpy() for values in head.parameters())
        return PixelMember(BackboneEncoder.of(name, stored_tensors(tuned), as_written=True), Linear(weight.T, bias))

    network = fitter.trained(GraphNetwork(word_vectors.DIMENSIONS, classes), joined, "Training the graph network")
    graph_member = GraphMember.load(classes, stored_tensors(network), as_written=True)
    members = graph_member, pixel_member(settings.swin), pixel_member(settings.convnext)

    def profile_of(sample: Sample) -> list[Any]:
        picture = picture_of(sample)
        return [member(picture) for member in members]

    profiles = np.array(in_parallel(profile_of, pictures.samples, "Running the members", run.progress))
    assert settings.threshold is not None and settings.power is not None
    fusers = {
        subset: PlainEvidenceFusion(settings.threshold, settings.power, settings.belief).fit(
            profiles[:, subset].reshape(len(labels), -1), labels, held_out
        )
        for subset in FUSED_SUBSETS
    }
    held = np.flatnonzero(held_out)
    return fitted_model(pictures, members, fusers, held, profiles[held], fitter.steps, run)


@dataclass(frozen=True)
class _Fitter:
    """The fitter trains a member on the rows that are not `held_out`, and keeps its best epoch on those that are."""

    labels: Ints
    held_out: Bools
    settings: SceneFusionSettings
    run: Run

    @property
    def steps(self) -> int:
        """Each member learns from this many batches."""
        return paper_schedule(self.settings, int((~self.held_out).sum())).steps

    def trained[N: nn.Module](self, network: N, inputs: Inputs, stage: str) -> N:
        """Return the network as it was after the epoch in which most validation rows were right."""
        run = self.run
        training, validation = np.flatnonzero(~self.held_out), np.flatnonzero(self.held_out)
        epochs = Epochs(len(training), FIT.paper_batch_size, run.seed)
        schedule = replace(paper_schedule(self.settings, len(training)), max_gradient_norm=math.inf)

        def accuracy(network: N) -> float:
            parts = np.array_split(validation, math.ceil(len(validation) / FIT.paper_batch_size))
            answers = torch.cat([network(inputs(rows, None).to(run.device)).argmax(1) for rows in parts])
            return float(np.mean(answers.cpu().numpy() == self.labels[validation]))

        def batch_at(step: int) -> tuple[Any, Ints]:
            rows = training[epochs.at(step)]
            return inputs(rows, np.random.default_rng([run.seed, step, 1])), self.labels[rows]

        def loss(_: int, batch: tuple[Any, Ints]) -> torch.Tensor:
            return functional.cross_entropy(network(batch[0].to(run.device)).float(), tensor_for(network, batch[1]))

        def after_step(done: int) -> None:
            if done % epochs.steps == 0 or done == schedule.steps:
                kept.validate()

        kept = BestEpoch(network, accuracy)
        train([kept], batch_at, loss, schedule, stage, run, after_step)
        return kept.best
