"""These are the metrics of a classifier. A mean over classes covers those that the test rows hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from wardsight.core.arrays import Bools, Floats, Ints
from wardsight.core.labels import OTHER
from wardsight.evaluation.bootstrap import Bootstrap, Interval, at_least_binomial
from wardsight.evaluation.predictions import Prediction

BINS = 10


class Outcomes:
    """Outcomes are predictions as arrays.

    classes: `other`, and then all that are true of a row or known to a model.
    truths, labels: (rows,) indices of the true and the predicted classes. scores: (rows, classes).
    clips: the number of distinct samples, which is below the number of rows when splits are repeated.
    """

    def __init__(self, rows: Sequence[Prediction]) -> None:
        self.rows = rows
        self.bootstrap = Bootstrap([row.sample for row in rows])
        self.classes = [OTHER, *sorted({name for row in rows for name in (row.sample.label, *row.scores)} - {OTHER})]
        self.truths = self.indices([row.sample.label for row in rows])
        self.labels = self.indices([row.label for row in rows])
        self.scores = np.array([[row.scores.get(name, 0) for name in self.classes] for row in rows])
        self.clips = len({row.sample for row in rows})

    def indices(self, names: Sequence[str]) -> Ints:
        """Return the index in `classes` of each name."""
        index = {name: place for place, name in enumerate(self.classes)}
        return np.array([index[name] for name in names], int)

    def rates(self, rows: Bools | slice = slice(None), labels: Ints | None = None) -> Rates:
        """Return the rates of these rows, and by these labels in place of the model's own if any are given."""
        labels = self.labels if labels is None else labels
        size = len(self.classes)
        hits = self.bootstrap.totals(np.where(labels == self.truths, labels, size), size + 1, rows)[:, :size]
        return Rates(hits, self.bootstrap.totals(self.truths, size, rows), self.bootstrap.totals(labels, size, rows))


class Rates:
    """Rates are computed from (1 + resamples, classes) counts of right answers, true rows and predictions.

    A rate that is undefined is NaN.
    """

    def __init__(self, hits: Floats, actual: Floats, predicted: Floats) -> None:
        total = actual.sum(-1, keepdims=True)
        self.actual = actual
        self.accuracy = _ratio(hits.sum(-1), total[..., 0])
        self.sensitivity = _ratio(hits, actual)
        self.specificity = _ratio(total - actual - predicted + hits, total - actual)
        self.precision = np.nan_to_num(_ratio(hits, predicted))
        self.f1 = _ratio(2 * hits, actual + predicted)

    def mean(self, by_class: Floats) -> Floats:
        """Average a rate over the classes that have rows, and for which it is defined."""
        counted = (self.actual > 0) & np.isfinite(by_class)
        return _ratio(np.where(counted, by_class, 0).sum(-1), counted.sum(-1, dtype=float))


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def finite_or_none(value: float | np.floating) -> float | None:
    """Return the value, or None for NaN, which JSON lacks."""
    return float(value) if np.isfinite(value) else None


@dataclass(frozen=True)
class Figures:
    """These are the figures of `n` rows. The last four are means over the classes, each against all the rest."""

    n: int
    accuracy: float
    interval: Interval
    sensitivity: float
    specificity: float | None
    precision: float
    f1: float


@dataclass(frozen=True)
class ClassFigures:
    """These are the figures of one class, which has `n` rows, against all the rest."""

    n: int
    sensitivity: float
    specificity: float | None
    precision: float
    f1: float
    auc: float | None
    average_precision: float


@dataclass(frozen=True)
class Bin:
    """A bin of the reliability diagram has `n` answers, their mean confidence, and the share that were right."""

    n: int
    confidence: float
    accuracy: float


def figures_of(outcomes: Outcomes, rows: Bools | slice = slice(None), labels: Ints | None = None) -> Figures:
    """Return the figures of these rows, and by these labels in place of the model's own if any are given."""
    rates = outcomes.rates(rows, labels)
    n = int(rates.actual[0].sum())
    accuracy = float(rates.accuracy[0])
    interval = at_least_binomial(outcomes.bootstrap.interval(rates.accuracy, rows), accuracy, min(n, outcomes.clips))
    sensitivity, specificity, precision, f1 = (
        float(rates.mean(each)[0]) for each in (rates.sensitivity, rates.specificity, rates.precision, rates.f1)
    )
    return Figures(n, accuracy, interval, sensitivity, finite_or_none(specificity), precision, f1)


def balanced_interval(outcomes: Outcomes) -> Interval:
    """Return the interval of the balanced accuracy."""
    rates = outcomes.rates()
    balanced = rates.mean(rates.sensitivity)
    return at_least_binomial(outcomes.bootstrap.interval(balanced), float(balanced[0]), outcomes.clips)


def by_class(outcomes: Outcomes) -> dict[str, ClassFigures]:
    """Return the figures of each class that the test rows hold."""
    rates, figures = outcomes.rates(), {}
    for place in np.unique(outcomes.truths):
        actual = outcomes.truths == place
        scores = outcomes.scores[:, place]
        figures[outcomes.classes[place]] = ClassFigures(
            n=int(actual.sum()),
            sensitivity=float(rates.sensitivity[0, place]),
            specificity=finite_or_none(rates.specificity[0, place]),
            precision=float(rates.precision[0, place]),
            f1=float(rates.f1[0, place]),
            auc=None if actual.all() else float(roc_auc_score(actual, scores)),
            average_precision=float(average_precision_score(actual, scores)),
        )
    return figures


def confusion(outcomes: Outcomes) -> dict[str, dict[str, int]]:
    """Return the confusion matrix: for each true class, the count of each answer."""
    size = len(outcomes.classes)
    names = outcomes.classes
    counts = np.bincount(outcomes.truths * size + outcomes.labels, minlength=size**2).reshape(size, size)
    shown = np.union1d(outcomes.truths, outcomes.labels)
    return {names[truth]: {names[i]: int(counts[truth, i]) for i in shown} for truth in np.unique(outcomes.truths)}


def reliability(outcomes: Outcomes) -> list[Bin]:
    """Return the bins of the reliability diagram that have answers."""
    confidence = outcomes.scores[np.arange(len(outcomes.labels)), outcomes.labels]
    right = outcomes.labels == outcomes.truths
    bins = np.searchsorted(np.arange(1, BINS) / BINS, confidence)
    members = (bins == each for each in np.unique(bins))
    return [Bin(int(rows.sum()), float(confidence[rows].mean()), float(right[rows].mean())) for rows in members]


def calibration_error(bins: Sequence[Bin]) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy."""
    return float(np.average([abs(each.confidence - each.accuracy) for each in bins], weights=[each.n for each in bins]))
