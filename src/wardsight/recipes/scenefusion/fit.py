"""This module fits the `scenefusion` recipe.

The fusers learn from what the members say of pictures that they have not seen: every fold in turn or, by the paper's
schedule, one validation fold in nine.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wardsight.actions.features import word_vectors
from wardsight.actions.networks.backbones import PooledFeatures, backbone
from wardsight.actions.networks.gat import GraphNetwork, Graphs
from wardsight.actions.networks.trained import stored_tensors
from wardsight.core.arrays import Bools, Floats, Ints, Tensors
from wardsight.fusion.evidence import EvidenceFusion
from wardsight.recipes.scenefusion.fit_as_written import fit_as_written
from wardsight.recipes.scenefusion.fitting import augmented_picture, fitted_model, paper_schedule
from wardsight.recipes.scenefusion.members import SIDE, BackboneEncoder, GraphMember, PixelMember, graph_input
from wardsight.recipes.scenefusion.model import FUSED_SUBSETS, MEMBER_NAMES
from wardsight.recipes.scenefusion.settings import FIT, SceneFusionSettings
from wardsight.runtime.progress import in_parallel
from wardsight.runtime.run import Run
from wardsight.training.calibration import balanced_weights
from wardsight.training.datasets.samples import Sample
from wardsight.training.learner import Schedule
from wardsight.training.linear import logistic_head
from wardsight.training.loop import tensor_for, train
from wardsight.training.pictures import TrainingPictures, picture_of, prepare_pictures
from wardsight.training.trainer import Fitted, Trainer


def fit(samples: Sequence[Sample], settings: SceneFusionSettings, run: Run) -> Fitted:
    """Train the three members, and fit the fusers on the members' held-out probabilities."""
    if settings.as_written:
        return fit_as_written(samples, settings, run)
    paper = settings.schedule == "paper"
    backbones = (settings.swin, settings.convnext)
    encoders = [BackboneEncoder.of(name, {}) for name in backbones]
    if not paper:
        for encoder in encoders:
            encoder.network.prepare()
    folds = FIT.paper_folds if paper else FIT.folds
    pictures, graphs = prepare_pictures(samples, graph_input, folds, run)
    learned_classes, labels = np.unique(pictures.labels, return_inverse=True)
    rounds = _rounds(pictures.folds, labels, paper)
    schedule = _schedule(settings, int(rounds[0].sum()))

    if paper:
        tuned = [_tune_backbone(name, pictures, labels, rounds[0], schedule, run) for name in backbones]
        encoders = list(map(BackboneEncoder.of, backbones, tuned, strict=True))
    features = _backbone_features(encoders, pictures.samples, run)
    batch_size = FIT.paper_batch_size if paper else FIT.batch_size
    graph_members = _graph_members(graphs, labels, rounds, schedule, batch_size, run)
    heads = [
        [logistic_head(each[rows], labels[rows], len(learned_classes), FIT.head_c) for each in features]
        for rows in rounds
    ]

    # A picture's profile is the three members' probabilities, from the round that did not learn from it.
    profiles = np.zeros((len(labels), len(MEMBER_NAMES), len(learned_classes)))
    for rows, graph_member, round_heads in zip(rounds, graph_members, heads, strict=True):
        if len(held := np.flatnonzero(~rows)):
            profiles[held, 0] = graph_member.judge([graphs[row] for row in held])
            for member, (head, table) in enumerate(zip(round_heads, features, strict=True), 1):
                profiles[held, member] = np.exp(head(table[held]))
    held = np.flatnonzero(profiles.any((1, 2)))
    inputs = {subset: profiles[held][:, subset].reshape(len(held), -1) for subset in FUSED_SUBSETS}
    options = settings.threshold, settings.power, settings.belief
    fusers = {subset: EvidenceFusion(*options).fit(inputs[subset], labels[held]) for subset in FUSED_SUBSETS}
    swin, convnext = map(PixelMember, encoders, heads[0], strict=True)
    return fitted_model(pictures, (graph_members[0], swin, convnext), fusers, held, profiles[held], schedule.steps, run)


def _rounds(folds: Ints, labels: Ints, paper: bool) -> list[Bools]:
    """Return a mask of the rows to learn from for each round. The first round's members are the ones that are kept.

    The paper has one round, which holds out fold 0. That serves only if the fold has every class.
    """
    if paper and len(np.unique(labels[folds == 0])) == len(np.unique(labels)):
        return [folds != 0]
    return [np.ones(len(folds), bool), *(folds != fold for fold in np.unique(folds))]


def _backbone_features(encoders: Sequence[BackboneEncoder], samples: Sequence[Sample], run: Run) -> list[Floats]:
    """Return a (pictures, features) table for each encoder, reading each picture once."""

    def encode(sample: Sample) -> list[Floats]:
        picture = picture_of(sample)
        return [encoder(picture) for encoder in encoders]

    by_picture = in_parallel(encode, samples, "Running the backbones", run.progress)
    return [np.array(rows) for rows in zip(*by_picture, strict=True)]


def _schedule(settings: SceneFusionSettings, rows: int) -> Schedule:
    if settings.schedule == "paper":
        return paper_schedule(settings, rows)
    steps = int(np.clip(rows // FIT.pictures_per_step, FIT.min_steps, FIT.max_steps))
    return Schedule(settings.steps or steps, FIT.learning_rate, decay=FIT.weight_decay)


def _row_sampler(labels: Ints, rows: Bools, count: int, seed: int) -> Callable[[int], tuple[Ints, np.random.Generator]]:
    """Return a function that draws `count` of these rows for each step, with every class equally likely."""
    places = np.flatnonzero(rows)
    weights = balanced_weights(labels[rows])

    def at(step: int) -> tuple[Ints, np.random.Generator]:
        rng = np.random.default_rng([seed, step])
        return rng.choice(places, count, p=weights / weights.sum()), rng

    return at


def _graph_members(
    graphs: Sequence[Graphs], labels: Ints, rounds: Sequence[Bools], schedule: Schedule, count: int, run: Run
) -> list[GraphMember]:
    """Train one graph network for each round, side by side."""
    torch.manual_seed(run.seed)
    networks = [GraphNetwork(word_vectors.DIMENSIONS, labels.max() + 1) for _ in rounds]
    draw = _row_sampler(labels, rounds[0], count, run.seed)

    def batch_at(step: int) -> tuple[Ints, Graphs]:
        rows = draw(step)[0]
        return rows, Graphs.joined([graphs[row] for row in rows]).to(run.device)

    def loss(place: int, batch: tuple[Ints, Graphs]) -> torch.Tensor:
        network = networks[place]
        rows, graph = batch
        losses = functional.cross_entropy(network(graph).float(), tensor_for(network, labels[rows]), reduction="none")
        return (losses * tensor_for(network, rounds[place][rows])).mean()

    train(networks, batch_at, loss, schedule, "Training the graph network", run)
    return [GraphMember.load(labels.max() + 1, stored_tensors(network)) for network in networks]


def _tune_backbone(
    name: str, pictures: TrainingPictures, labels: Ints, rows: Bools, schedule: Schedule, run: Run
) -> Tensors:
    """Tune a whole backbone on these rows, and return its tensors."""
    torch.manual_seed(run.seed)
    pooled = PooledFeatures(backbone(name, pretrained=True))
    draw = _row_sampler(labels, rows, FIT.paper_batch_size, run.seed)
    network = nn.Sequential(pooled, nn.LazyLinear(labels.max() + 1))
    network(torch.zeros(1, SIDE, SIDE, 3))

    def batch_at(step: int) -> tuple[Floats, Ints]:
        chosen, rng = draw(step)
        return np.array([augmented_picture(pictures.samples[row], rng) for row in chosen]), labels[chosen]

    def loss(_: int, batch: tuple[Floats, Ints]) -> torch.Tensor:
        return functional.cross_entropy(network(tensor_for(network, batch[0])).float(), tensor_for(network, batch[1]))

    train([network], batch_at, loss, schedule, f"Tuning {name}", run)
    return stored_tensors(pooled)


TRAINER = Trainer(fit, ("threshold", "power", "belief"))
