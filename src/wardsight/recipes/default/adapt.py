"""Adapting fits a trained model's skeleton head to a site's reviewed events, without the model's training data.

Only the last layer of each member changes. It rehearses its old answers on the ticks around the events, on people who
only walk, and on invented states that it takes for each of its classes, so a class that no review mentions stays.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax
from torch import nn
from torch.nn import functional

from wardsight.actions.features.skeleton import skeleton_features
from wardsight.actions.networks.skeleton_ensemble import ensemble_of
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.core.arrays import Bools, Floats, Tensors, add_prefix, strip_prefix
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS
from wardsight.core.window import Window
from wardsight.perception.finders import POSES
from wardsight.pipeline.reading import Reading, read_tracked
from wardsight.recipes.default.model import DefaultModel
from wardsight.recipes.default.settings import ADAPT, DefaultSettings
from wardsight.recipes.default.walkers import WALKERS
from wardsight.runtime.progress import in_parallel, tracked
from wardsight.runtime.run import Run
from wardsight.training.clip_features import ClipFeatures, clip_features_of
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.samples import Sample
from wardsight.training.learner import Schedule
from wardsight.training.loop import tensor_for, train


@dataclass(frozen=True)
class Adapted:
    """This is an adapted model, with the number of reviews that it learnt from.

    before, after: the share of the reviews that get their label, each from a head that has not seen it.
    """

    model: DefaultModel
    reviews: int
    before: float
    after: float


@dataclass(frozen=True)
class _Review:
    """A review is one labelled event, as the head sees it.

    inside, outside: the (ticks, width) hidden states of the ticks that show the label, and of the rest.
    """

    sample: Sample
    clip_features: ClipFeatures
    label: int
    inside: Floats
    outside: Floats


class _Head:
    """This treats the members' last layers as one layer, which reads their hidden states side by side."""

    def __init__(self, base: DefaultModel, settings: TcnSettings) -> None:
        self._base = base
        self._settings = settings
        self._tensors = strip_prefix(base.tensors(), "skeleton")
        self._names = [f"members.{member}.head.1" for member in range(settings.members)]
        self.weight = np.hstack([self._tensors[f"{name}.weight"] for name in self._names]).astype(np.float32)
        self.bias: Floats = np.array([self._tensors[f"{name}.bias"] for name in self._names], np.float32).mean(0)
        ensemble = ensemble_of(base.classes, settings, self._tensors).module()
        self._members = list(ensemble.get_submodule("members").children())
        for member in self._members:
            member.set_submodule("head.1", nn.Identity())

    @torch.no_grad()
    def states(self, window: Window) -> Floats:
        """Return the (ticks, members * width) inputs of the last layer."""
        features = torch.from_numpy(skeleton_features([window, window.mirrored()]))
        return torch.cat([member(features).mean(0) for member in self._members], 1).numpy() / len(self._members)

    def logits(self, states: Floats) -> Floats:
        """Return the unadapted head's (ticks, classes) logits."""
        return states @ self.weight.T + self.bias

    def changed(self, change: Floats) -> Tensors:
        """Return the skeleton network's tensors, with `change` added to the head's weights."""
        parts = zip(self._names, np.hsplit(self.weight + change, len(self._names)), strict=True)
        return self._tensors | {f"{name}.weight": part.astype(np.float16) for name, part in parts}

    def skeleton_only(self, change: Floats) -> DefaultModel:
        """Return a model that reads only poses, with `change` added to the head's weights."""
        skeleton = ensemble_of(self._base.classes, self._settings, self.changed(change)).in_torch()
        return self._base.skeleton_only(skeleton)


def adapt(base: DefaultModel, settings: DefaultSettings, samples: Sequence[Sample], run: Run) -> Adapted:
    """Adapt a model to reviewed events, and measure the gain by cross-validation over them."""
    names = base.classes.names
    if unknown := sorted({sample.label for sample in samples} - set(names)):
        raise InputError(f"{unknown[0]}: adapting keeps the model's classes, which are {', '.join(names)}")
    head = _Head(base, settings)
    unchanged = head.skeleton_only(0 * head.weight)
    found = in_parallel(
        lambda sample: _read_review(sample, head, unchanged), samples, "Reading the reviews", run.progress
    )
    reviews = [review for review in found if review]
    if len(reviews) < ADAPT.min_reviews:
        raise InputError(
            f"adapting needs {ADAPT.min_reviews} reviewed events or more with poses, and these are {len(reviews)}"
        )
    folds = inner_folds([review.sample for review in reviews], ADAPT.folds, run.seed)
    rounds = [folds != fold for fold in (-1, *np.unique(folds))]
    change, *by_fold = _fit_changes(head, reviews, rounds, run)
    held_out = dict(zip(np.unique(folds).tolist(), map(head.skeleton_only, by_fold), strict=True))
    scored = tracked(zip(reviews, folds.tolist(), strict=True), len(reviews), "Scoring held-out reviews", run.progress)
    before, after = np.mean([[_is_right(m, review) for m in (unchanged, held_out[fold])] for review, fold in scored], 0)
    model = DefaultModel.load(base.classes, settings, base.tensors() | add_prefix("skeleton", head.changed(change)))
    model.calibration = base.calibration
    return Adapted(model, len(reviews), float(before), float(after))


def _reading(model: DefaultModel, clip_features: ClipFeatures) -> Reading:
    return read_tracked(model, [(None, people) for people in clip_features.people()])


def _is_right(model: DefaultModel, review: _Review) -> bool:
    probabilities = _reading(model, review.clip_features).probabilities(review.sample.span)
    return model.classes.label(probabilities) == review.sample.label


def _read_review(sample: Sample, head: _Head, model: DefaultModel) -> _Review | None:
    """Find a review's ticks, or return None. Where the label does not say who or when, the likeliest bout does."""
    [clip_features] = clip_features_of(sample.file, sample.digest, POSES, skeletons=sample.skeletons)
    likeliest = _reading(model, clip_features).likeliest(sample.span)
    if not (clip_features.tracks and (likeliest or sample.span)):
        return None
    track = clip_features.tracks[likeliest.person] if likeliest else max(clip_features.tracks.values(), key=len)
    bout = (likeliest.bout.start, likeliest.bout.stop) if likeliest else (0, 0)
    start, stop = (round(moment * FPS) for moment in sample.span) if sample.span else bout
    track = track.cut(start - 2 * model.reach, stop + 2 * model.reach)
    ticks = np.arange(track.start, track.stop)
    states = head.states(track)
    inside = (ticks >= start) & (ticks < stop) & track.posed
    apart = (ticks < start - ADAPT.margin_ticks) | (ticks >= stop + ADAPT.margin_ticks)
    label = model.classes.names.index(sample.label)
    return _Review(sample, clip_features, label, states[inside], states[apart & track.posed]) if inside.any() else None


def _rehearsal_states(head: _Head, reviews: Sequence[_Review], rng: np.random.Generator) -> Floats:
    """Return the hidden states on which the head must keep its old answers: real ones, and invented ones.

    An invented state lies near the direction of its class's weights, which is all that is known of a class with no
    review.
    """
    tracks = list(ClipFeatures(WALKERS, WALKERS.stem, POSES).tracks.values())[::4]
    real = np.concatenate([*(head.states(track)[track.posed] for track in tracks), *(each.outside for each in reviews)])
    real = rng.permutation(real)[: ADAPT.max_real_states]
    directions = head.weight - head.weight.mean(0)
    directions = np.repeat(directions / (directions**2).sum(1, keepdims=True), ADAPT.synthetic_states, 0)
    around = real[rng.integers(len(real), size=len(directions))]
    # What a real state says of any class is removed, and evidence for the wanted class is put in its place.
    around -= around @ np.linalg.pinv(head.weight) @ head.weight
    return np.concatenate([real, around + directions * rng.uniform(3, 7, (len(directions), 1))]).astype(np.float32)


def _fit_changes(head: _Head, reviews: Sequence[_Review], rounds: Sequence[Bools], run: Run) -> list[Floats]:
    """Return a change to the head's weights for each round. A round is a mask of the reviews to learn from."""
    rehearsed = _rehearsal_states(head, reviews, np.random.default_rng(run.seed))
    reviewed = np.concatenate([review.inside for review in reviews])
    owners = np.repeat(np.arange(len(reviews)), [len(review.inside) for review in reviews])
    labels = np.eye(len(head.bias), dtype=np.float32)[[reviews[owner].label for owner in owners.tolist()]]
    states = np.concatenate([reviewed, rehearsed])
    old = head.logits(states)
    targets = np.concatenate([labels, softmax(old[len(reviewed) :], axis=1)])
    networks = [nn.Linear(states.shape[1], len(head.bias), bias=False) for _ in rounds]
    for network in networks:
        nn.init.zeros_(network.weight)

    def loss(place: int, _: int) -> torch.Tensor:
        network = networks[place]
        shares = rounds[place][owners] / np.bincount(owners)[owners]
        weights = np.concatenate([shares, np.full(len(rehearsed), ADAPT.rehearsal_weight / len(rehearsed))])
        logits = tensor_for(network, old) + network(tensor_for(network, states)).float()
        losses = functional.cross_entropy(logits, tensor_for(network, targets), reduction="none")
        return (losses * tensor_for(network, weights)).sum() + ADAPT.weight_penalty * network.weight.square().sum()

    # Every step learns from all the states, so a batch is only the step's number.
    schedule = Schedule(ADAPT.steps, ADAPT.learning_rate, shape="cosine")
    train(networks, lambda step: step, loss, schedule, "Adapting the skeleton head", run)
    return [network.weight.detach().numpy() for network in networks]
