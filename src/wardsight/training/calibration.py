"""A model is calibrated on the bouts that it found in clips which it had not seen."""

from collections.abc import Sequence

import numpy as np

from wardsight.actions.bouts import Bout
from wardsight.actions.decisions import Classes
from wardsight.actions.model import CUES, Linear, evidence_of
from wardsight.core.arrays import Floats, Ints
from wardsight.core.window import Window
from wardsight.fusion.logits import LogitFusion


def fit_calibration(bouts: Sequence[tuple[Bout, Window, int]], classes: Classes, offsets: bool = True) -> Linear:
    """Fit the layer that turns a bout's evidence into log probabilities.

    bouts: each with its person's track and its true class. offsets: as in `LogitFusion`.
    """
    evidence = np.array([evidence_of(bout, window) for bout, window, _ in bouts]).reshape(-1, len(classes) + CUES)
    truths = np.array([truth for *_, truth in bouts], int)
    weights = np.ones(len(truths))
    actions = (truths > 0) & (truths != classes.fall)  # falls are few, and weighting them up raises false alarms
    weights[actions] = balanced_weights(truths[actions])
    return as_linear(LogitFusion(len(classes), offsets=offsets).fit(evidence, truths, weights))


def as_linear(fusion: LogitFusion) -> Linear:
    """Return a fitted fusion as the linear layer that a model stores."""
    return Linear(fusion.coef_.astype(np.float32), fusion.intercept_.astype(np.float32))


def balanced_weights(truths: Ints) -> Floats:
    """Return a weight for each row, with a mean of 1, that gives each class the same total."""
    _, places, counts = np.unique(truths, return_inverse=True, return_counts=True)
    return len(truths) / (len(counts) * counts[places])
