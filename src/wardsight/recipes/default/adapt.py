"""Adapting a trained model's skeleton head to a site's reviewed events, without its training data.

Only the last layer of each member moves. It is held to its old answers on the ticks around the events, on people who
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
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.core.arrays import Bools, Floats, Tensors, part_of, under
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS
from wardsight.core.window import Window
from wardsight.perception.finders import POSES
from wardsight.pipeline.reading import Reading
from wardsight.recipes.default.model import DefaultModel, ensemble_of
from wardsight.recipes.default.walkers import WALKERS
from wardsight.runtime.progress import in_parallel, tracked
from wardsight.runtime.run import Run
from wardsight.training.clip_features import ClipFeatures, clip_features_of
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.samples import Sample
from wardsight.training.learner import Schedule
from wardsight.training.loop import tensor_for, train

FOLDS, STEPS, LEAST = 4, 150, 4
INVENTED, REHEARSED = 60, 1500
"""States invented for each class, and the most real ones that keep their old answers."""
MEMORY, PULL = 30.0, 1.0
"""How many reviews' worth of evidence hold the head to its old answers, and to its old weights."""


@dataclass(frozen=True)
class Adapted:
    """before, after: the share of the reviews that get their label, each from a head that has not seen it."""

    model: DefaultModel
    reviews: int
    before: float
    after: float


@dataclass(frozen=True)
class _Lesson:
    """inside, outside: the states of the ticks that show the label, and of the rest."""

    sample: Sample
    clip_features: ClipFeatures
    label: int
    inside: Floats
    outside: Floats


class _Head:
    """The members' last layers as one, on their states side by side."""

    def __init__(self, base: DefaultModel, shape: TcnSettings) -> None:
        self._base, self._shape, self._tensors = base, shape, part_of(base.tensors(), "skeleton")
        self._names = [f"members.{member}.head.1" for member in range(shape.members)]
        self.weight = np.hstack([self._tensors[f"{name}.weight"] for name in self._names]).astype(np.float32)
        self.bias: Floats = np.array([self._tensors[f"{name}.bias"] for name in self._names], np.float32).mean(0)
        ensemble = ensemble_of(base.classes, shape, self._tensors).module()
        self._members = list(ensemble.get_submodule("members").children())
        for member in self._members:
            member.set_submodule("head.1", nn.Identity())

    @torch.no_grad()
    def states(self, window: Window) -> Floats:
        features = torch.from_numpy(skeleton_features([window, window.mirrored()]))
        return torch.cat([member(features).mean(0) for member in self._members], 1).numpy() / len(self._members)

    def logits(self, states: Floats) -> Floats:
        return states @ self.weight.T + self.bias

    def moved(self, change: Floats) -> Tensors:
        parts = zip(self._names, np.hsplit(self.weight + change, len(self._names)), strict=True)
        return self._tensors | {f"{name}.weight": part.astype(np.float16) for name, part in parts}

    def skeleton_only(self, change: Floats) -> DefaultModel:
        skeleton = ensemble_of(self._base.classes, self._shape, self.moved(change)).in_torch()
        return self._base.blind(skeleton)


def adapt(base: DefaultModel, shape: TcnSettings, samples: Sequence[Sample], run: Run) -> Adapted:
    names = base.classes.names
    if unknown := sorted({sample.label for sample in samples} - set(names)):
        raise InputError(f"{unknown[0]}: adapting keeps the model's classes, which are {', '.join(names)}")
    head = _Head(base, shape)
    unchanged = head.skeleton_only(0 * head.weight)
    found = in_parallel(lambda sample: _lesson(sample, head, unchanged), samples, "Reading the reviews", run.progress)
    lessons = [lesson for lesson in found if lesson]
    if len(lessons) < LEAST:
        raise InputError(f"adapting needs {LEAST} reviewed events or more with poses, and these are {len(lessons)}")
    folds = inner_folds([lesson.sample for lesson in lessons], FOLDS, run.seed)
    rounds = [folds != fold for fold in (-1, *np.unique(folds))]
    change, *by_fold = _changes(head, lessons, rounds, run)
    held_out = dict(zip(np.unique(folds).tolist(), map(head.skeleton_only, by_fold), strict=True))
    scored = tracked(zip(lessons, folds.tolist(), strict=True), len(lessons), "Scoring held-out reviews", run.progress)
    before, after = np.mean([[_right(m, lesson) for m in (unchanged, held_out[fold])] for lesson, fold in scored], 0)
    model = DefaultModel.load(base.classes, shape, base.tensors() | under("skeleton", head.moved(change)))
    model.calibration = base.calibration
    return Adapted(model, len(lessons), float(before), float(after))


def _reading(model: DefaultModel, clip_features: ClipFeatures) -> Reading:
    return Reading(model, [(None, people) for people in clip_features.people()])


def _right(model: DefaultModel, lesson: _Lesson) -> bool:
    return (
        model.classes.label(_reading(model, lesson.clip_features).probabilities(lesson.sample.span))
        == lesson.sample.label
    )


def _lesson(sample: Sample, head: _Head, model: DefaultModel) -> _Lesson | None:
    """Where the labels do not say who acts or when, the model's likeliest bout does."""
    [clip_features] = clip_features_of(sample.file, sample.digest, POSES)
    likeliest = _reading(model, clip_features).likeliest(sample.span)
    if not (clip_features.tracks and (likeliest or sample.span)):
        return None
    track = clip_features.tracks[likeliest.person] if likeliest else max(clip_features.tracks.values(), key=len)
    bout = (likeliest.bout.start, likeliest.bout.stop) if likeliest else (0, 0)
    start, stop = (round(moment * FPS) for moment in sample.span) if sample.span else bout
    track = track.cut(start - 2 * model.reach, stop + 2 * model.reach)
    ticks, states = np.arange(track.start, track.stop), head.states(track)
    inside, apart = (ticks >= start) & (ticks < stop) & track.posed, (ticks < start - 5) | (ticks >= stop + 5)
    label = model.classes.names.index(sample.label)
    return _Lesson(sample, clip_features, label, states[inside], states[apart & track.posed]) if inside.any() else None


def _rehearsal(head: _Head, lessons: Sequence[_Lesson], rng: np.random.Generator) -> Floats:
    """A state lies near the direction of its class's weights, which is all that is known of a class with no review."""
    tracks = list(ClipFeatures(WALKERS, WALKERS.stem, POSES).tracks.values())[::4]
    real = np.concatenate([*(head.states(track)[track.posed] for track in tracks), *(each.outside for each in lessons)])
    real = rng.permutation(real)[:REHEARSED]
    directions = head.weight - head.weight.mean(0)
    directions = np.repeat(directions / (directions**2).sum(1, keepdims=True), INVENTED, 0)
    around = real[rng.integers(len(real), size=len(directions))]
    around -= around @ np.linalg.pinv(head.weight) @ head.weight
    return np.concatenate([real, around + directions * rng.uniform(3, 7, (len(directions), 1))]).astype(np.float32)


def _changes(head: _Head, lessons: Sequence[_Lesson], rounds: Sequence[Bools], run: Run) -> list[Floats]:
    """For each round, the change to the head's weights that its lessons call for."""
    kept = _rehearsal(head, lessons, np.random.default_rng(run.seed))
    taught = np.concatenate([lesson.inside for lesson in lessons])
    owners = np.repeat(np.arange(len(lessons)), [len(lesson.inside) for lesson in lessons])
    labels = np.eye(len(head.bias), dtype=np.float32)[[lessons[owner].label for owner in owners.tolist()]]
    states = np.concatenate([taught, kept])
    old = head.logits(states)
    targets = np.concatenate([labels, softmax(old[len(taught) :], axis=1)])
    networks = [nn.Linear(states.shape[1], len(head.bias), bias=False) for _ in rounds]
    for network in networks:
        nn.init.zeros_(network.weight)

    def loss(place: int, _: int) -> torch.Tensor:
        network, shares = networks[place], rounds[place][owners] / np.bincount(owners)[owners]
        weights = np.concatenate([shares, np.full(len(kept), MEMORY / len(kept))])
        logits = tensor_for(network, old) + network(tensor_for(network, states)).float()
        wrong = functional.cross_entropy(logits, tensor_for(network, targets), reduction="none")
        return (wrong * tensor_for(network, weights)).sum() + PULL * network.weight.square().sum() / 10

    train(networks, int, loss, Schedule(STEPS, 0.03, shape="cosine"), "Adapting the skeleton head", run)
    return [network.weight.detach().numpy() for network in networks]
