"""A trained `default` model: scores for every tick, and calibrated probabilities for every bout."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import openvino as ov
from scipy.special import log_softmax, softmax

from wardsight.arrays import Floats, Ints
from wardsight.datasets.samples import FALL, SYMPTOMS
from wardsight.errors import InputError
from wardsight.features.skeleton import FEATURES, skeleton_features
from wardsight.networks.shape import Shape
from wardsight.runtime.engine import Network, from_torch
from wardsight.windows.bouts import Bout
from wardsight.windows.window import Window

THRESHOLD = 0.5
"""The probability from which a bout is an event."""
WORTH_A_LOOK = 0.3
SETTLED = 0.97
"""The appearance network runs when its classes together reach the first probability, and none has this share."""
CUES = 3

Look = Callable[[], Floats]
"""Runs the appearance network on a bout's crops, giving (crops, dimensions)."""


@dataclass(frozen=True)
class Linear:
    weight: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        """Log probabilities."""
        return log_softmax(inputs @ self.weight + self.bias, axis=-1)


@dataclass(frozen=True)
class Appearance:
    """Shares out, among the classes told apart by looks, the probability that the skeleton gives them together.

    It has no say in whether anything happened, nor in falls. Those labels tend to come from other rooms than the
    rest, and a network that sees pictures would learn the room.
    """

    head: Linear
    fusion: Linear


class Heads:
    """Everything after the skeleton network. classes: `other` first."""

    def __init__(self, classes: Sequence[str], calibration: Linear, appearance: Appearance | None) -> None:
        self.classes, self.calibration, self.appearance = tuple(classes), calibration, appearance
        self.kinds, self.fall, self._visual = kinds_of(classes), fall_of(classes), visual_classes(classes)

    def judge(self, bout: Bout, window: Window, look: Look | None) -> Floats:
        """Without a `look`, as on saved tracks, this is the skeleton head with its own calibration."""
        return self._refined(np.exp(self.calibration(evidence_of(bout, window))), bout.pooled, look)

    def _refined(self, probabilities: Floats, scores: Floats, look: Look | None) -> Floats:
        shares = probabilities[self._visual]
        if look and self.appearance and shares.sum() >= WORTH_A_LOOK and shares.max() < SETTLED * shares.sum():
            both = np.concatenate([scores[self._visual], self.appearance.head(look().mean(0))])
            probabilities[self._visual] = shares.sum() * np.exp(self.appearance.fusion(both))
        return probabilities

    def decide(self, probabilities: Floats) -> tuple[str, float] | None:
        """The label and confidence of the event that a bout amounts to, if any."""
        totals = np.bincount(self.kinds, probabilities)
        kind = totals[1:].argmax() + 1
        if totals[kind] < THRESHOLD:
            return None
        return self.classes[np.where(self.kinds == kind, probabilities, 0).argmax()], float(totals[kind])

    def label(self, probabilities: Floats) -> str:
        """A clip's label. It is `other` only if that is likelier than all the actions together."""
        return self.classes[0 if probabilities[0] > 0.5 else probabilities[1:].argmax() + 1]

    def named(self, probabilities: Floats) -> dict[str, float]:
        return {self.classes[index]: round(float(probabilities[index]), 3) for index in np.argsort(-probabilities)}


class Model(Heads):
    """skeleton: the ensemble's parameters, by torch's names."""

    def __init__(self, heads: Heads, shape: Shape, skeleton: dict[str, Floats]) -> None:
        super().__init__(heads.classes, heads.calibration, heads.appearance)
        self.shape, self.reach, self.skeleton = shape, shape.reach, skeleton
        digest = hashlib.sha256(shape.model_dump_json().encode())
        for name in sorted(skeleton):
            digest.update(skeleton[name].tobytes())
        self.network = Network(f"skeleton-{digest.hexdigest()[:16]}", self._convert, exact=True)

    def score(self, window: Window) -> Floats:
        return tick_scores(window, lambda features: self.network(features)[0])

    def judge_still(self, window: Window, look: Look) -> Floats:
        """For the one tick of a picture, to which the calibration for bouts does not apply."""
        [scores] = self.score(window)
        return self._refined(softmax(scores), scores, look)

    def _convert(self) -> ov.Model:
        import torch

        from wardsight.networks.tcn import TCN, Ensemble

        ensemble = Ensemble(TCN(FEATURES, len(self.classes), self.shape) for _ in range(self.shape.members))
        try:
            ensemble.load_state_dict({name: torch.tensor(values) for name, values in self.skeleton.items()})
        except RuntimeError:
            raise InputError("the model's weights file does not fit the skeleton network in its model.json") from None
        return from_torch(ensemble, torch.zeros(2, 50, FEATURES), (2, -1, FEATURES))


def tick_scores(window: Window, network: Callable[[Floats], Floats]) -> Floats:
    """(ticks, classes) log probabilities, from the window and its mirror image. Nobody acts while out of view."""
    logits = network(skeleton_features([window, window.mirrored()])).mean(0)
    logits[~window.present, 1:] = logits[~window.present, :1] - 12
    return log_softmax(logits, axis=1)


def evidence_of(bout: Bout, window: Window) -> Floats:
    """What the calibration reads: the pooled scores, and `CUES` signs of whether the bout is real."""
    posed = window.cut(bout.start, bout.stop).posed.mean()
    return np.concatenate([bout.pooled, [np.log(min(len(bout.scores), 30) / 15), bout.activity.max() - 1, posed - 1]])


def of_clip(judged: Sequence[tuple[Bout, Floats]], otherwise: Floats) -> Floats:
    """A clip's probabilities from its bouts': it holds an action if its surest bout does, named by their vote."""
    if not judged:
        return otherwise
    votes = np.sum([probabilities[1:] * bout.activity.sum() for bout, probabilities in judged], axis=0)
    nothing = min(probabilities[0] for _, probabilities in judged)
    return np.concatenate([[nothing], (1 - nothing) * votes / votes.sum()])


def kinds_of(classes: Sequence[str]) -> Ints:
    """A number for each class, shared by those that are decided together."""
    first_symptom = next((index for index, name in enumerate(classes) if name in SYMPTOMS), 0)
    return np.array([first_symptom if name in SYMPTOMS else index for index, name in enumerate(classes)])


def fall_of(classes: Sequence[str]) -> int | None:
    return classes.index(FALL) if FALL in classes else None


def visual_classes(classes: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(classes) if index and name != FALL]
