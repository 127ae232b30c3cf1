"""Fitting the `scenefusion` recipe.

The fusers learn from what the members say of pictures that they have not seen: every fold in turn or, by the paper's
schedule, one validation fold in nine.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wardsight.actions.features import word_vectors
from wardsight.actions.features.relations import graph_of
from wardsight.actions.networks.backbones import PooledFeatures, backbone
from wardsight.actions.networks.gat import Batch, Data, GraphNetwork
from wardsight.actions.networks.trained import stored_tensors
from wardsight.core.arrays import Bools, Floats, Ints, Tensors
from wardsight.fusion.evidence import EvidenceFusion
from wardsight.recipes.scenefusion.members import BackboneEncoder, GraphMember, PixelMember, graph_data, resize_square
from wardsight.recipes.scenefusion.model import ALL_MEMBERS, FUSED_SUBSETS, MEMBER_NAMES, SceneFusionModel
from wardsight.recipes.scenefusion.settings import SceneFusionSettings
from wardsight.runtime.progress import in_parallel
from wardsight.runtime.run import Run
from wardsight.training.calibration import balanced_weights
from wardsight.training.datasets.samples import Sample
from wardsight.training.learner import Schedule
from wardsight.training.linear import logistic_head
from wardsight.training.loop import tensor_for, train
from wardsight.training.pictures import TrainingPictures, picture_of, prepare_pictures
from wardsight.training.trainer import Fitted, Trainer

FOLDS, PAPER_FOLDS = 5, 9
ROWS, PAPER_ROWS = 96, 24
LOOSENESS = 0.01
"""The inverse regularisation of the heads on the backbones."""


def fit(samples: Sequence[Sample], settings: SceneFusionSettings, run: Run) -> Fitted:
    paper, backbones = settings.schedule == "paper", (settings.swin, settings.convnext)
    encoders = [BackboneEncoder.of(name, {}) for name in backbones]
    for encoder in () if paper else encoders:
        encoder.network.prepare()
    pictures, graphs = prepare_pictures(
        samples, lambda p: graph_data(graph_of(p)), PAPER_FOLDS if paper else FOLDS, run
    )
    learned_classes, labels = np.unique(pictures.labels, return_inverse=True)
    # Each round has its rows to learn from. The first is the one that is kept.
    validating = paper and len(np.unique(labels[pictures.folds == 0])) == len(learned_classes)
    rounds = [pictures.folds != fold for fold in ([0] if validating else [-1, *np.unique(pictures.folds)])]
    schedule = _schedule(settings, int(rounds[0].sum()))
    if paper:
        encoders = [
            BackboneEncoder.of(name, _tuned(name, pictures, labels, rounds[0], schedule, run)) for name in backbones
        ]

    def encode(sample: Sample) -> list[Floats]:
        picture = picture_of(sample)
        return [encoder(picture) for encoder in encoders]

    features = list(
        map(np.array, zip(*in_parallel(encode, pictures.samples, "Running the backbones", run.progress), strict=True))
    )
    graph_members = _graph_members(graphs, labels, rounds, schedule, PAPER_ROWS if paper else ROWS, run)
    heads = [
        [logistic_head(each[rows], labels[rows], len(learned_classes), LOOSENESS) for each in features]
        for rows in rounds
    ]

    profiles = np.zeros((len(labels), len(MEMBER_NAMES), len(learned_classes)))
    for rows, graph_member, own in zip(rounds, graph_members, heads, strict=True):
        if len(held := np.flatnonzero(~rows)):
            profiles[held, 0] = graph_member.judge([graphs[row] for row in held])
            profiles[held, 1:] = np.stack(
                [np.exp(head(each[held])) for head, each in zip(own, features, strict=True)], 1
            )
    held = np.flatnonzero(profiles.any((1, 2)))
    inputs = {subset: profiles[held][:, subset].reshape(len(held), -1) for subset in FUSED_SUBSETS}
    options = settings.threshold, settings.power, settings.belief
    fusers = {subset: EvidenceFusion(*options).fit(inputs[subset], labels[held]) for subset in FUSED_SUBSETS}

    members = graph_members[0], PixelMember(encoders[0], heads[0][0]), PixelMember(encoders[1], heads[0][1])
    probabilities = np.zeros((len(held), len(pictures.classes)))
    probabilities[:, learned_classes] = fusers[ALL_MEMBERS].predict_proba(inputs[ALL_MEMBERS])
    facts = {f"weight_of_{name}": float(w) for name, w in zip(MEMBER_NAMES, fusers[ALL_MEMBERS].weights_, strict=True)}
    facts["conflict_threshold"] = fusers[ALL_MEMBERS].threshold_
    training = pictures.training_record(held, probabilities, run, schedule.steps, facts)
    return Fitted(SceneFusionModel(pictures.classes, learned_classes, members, fusers), training, pictures.errors)


def _schedule(settings: SceneFusionSettings, rows: int) -> Schedule:
    if settings.schedule == "paper":
        epoch = math.ceil(rows / PAPER_ROWS)
        return Schedule(settings.steps or 50 * epoch, 1e-3, 5e-4, "halving", 20 * epoch, optimiser="sgd")
    return Schedule(settings.steps or int(np.clip(rows // 6, 60, 1000)), 4e-3, decay=0.5)


def _drawing(labels: Ints, rows: Bools, count: int, seed: int) -> Callable[[int], tuple[Ints, np.random.Generator]]:
    """For each step, some of these rows, with every class as likely."""
    places, weights = np.flatnonzero(rows), balanced_weights(labels[rows])

    def at(step: int) -> tuple[Ints, np.random.Generator]:
        rng = np.random.default_rng([seed, step])
        return rng.choice(places, count, p=weights / weights.sum()), rng

    return at


def _graph_members(
    graphs: Sequence[Data], labels: Ints, rounds: Sequence[Bools], schedule: Schedule, count: int, run: Run
) -> list[GraphMember]:
    torch.manual_seed(run.seed)
    networks = [GraphNetwork(word_vectors.DIMENSIONS, labels.max() + 1) for _ in rounds]
    draw = _drawing(labels, rounds[0], count, run.seed)

    def batch_at(step: int) -> tuple[Ints, Batch]:
        rows = draw(step)[0]
        return rows, Batch.from_data_list([graphs[row] for row in rows]).to(run.device)

    def loss(place: int, batch: tuple[Ints, Batch]) -> torch.Tensor:
        network, (rows, graph) = networks[place], batch
        losses = functional.cross_entropy(network(graph).float(), tensor_for(network, labels[rows]), reduction="none")
        return (losses * tensor_for(network, rounds[place][rows])).mean()

    train(networks, batch_at, loss, schedule, "Training the graph network", run)
    return [GraphMember.load(labels.max() + 1, stored_tensors(network)) for network in networks]


def _tuned(name: str, pictures: TrainingPictures, labels: Ints, rows: Bools, schedule: Schedule, run: Run) -> Tensors:
    torch.manual_seed(run.seed)
    pooled, draw = PooledFeatures(backbone(name, pretrained=True)), _drawing(labels, rows, PAPER_ROWS, run.seed)
    network = nn.Sequential(pooled, nn.LazyLinear(labels.max() + 1))
    network(torch.zeros(1, 224, 224, 3))

    def batch_at(step: int) -> tuple[Floats, Ints]:
        chosen, rng = draw(step)
        return np.array([_varied(pictures.samples[row], rng) for row in chosen]), labels[chosen]

    def loss(_: int, batch: tuple[Floats, Ints]) -> torch.Tensor:
        return functional.cross_entropy(network(tensor_for(network, batch[0])).float(), tensor_for(network, batch[1]))

    train([network], batch_at, loss, schedule, f"Tuning {name}", run)
    return stored_tensors(pooled)


def _varied(sample: Sample, rng: np.random.Generator) -> Floats:
    """Cropped, and mirrored half of the time."""
    pixels = picture_of(sample).pixels
    top, bottom, left, right = (rng.uniform(0, 0.15, 4) * np.repeat(pixels.shape[:2], 2)).astype(int)
    return resize_square(
        pixels[top : len(pixels) - bottom, left : pixels.shape[1] - right][:, :: rng.choice([-1, 1])].copy()
    )


TRAINER = Trainer(fit, ("threshold", "power", "belief"))
