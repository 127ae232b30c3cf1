"""Selecting features and fitting the classifier of a model that classifies frame by frame."""

from collections import Counter
from collections.abc import Sequence
from copy import copy

import numpy as np

from wardsight.arrays import Floats, Ints
from wardsight.classifiers.fitting import fit_classifier
from wardsight.classifiers.stored import Classifier, Name
from wardsight.datasets.folds import groups_of
from wardsight.recipes.account import HeldOut
from wardsight.recipes.clips import Clip
from wardsight.recipes.encoded import Encodings
from wardsight.recipes.examples import Example
from wardsight.recipes.framewise.model import FramewiseModel, summed_up
from wardsight.recipes.heldout import calibrated
from wardsight.recipes.selectors import Selecting
from wardsight.runtime.progress import tracked
from wardsight.runtime.run import Run

MOST_ROWS = 7000
"""A support vector machine's time and memory grow with the square of this."""


def fit_framewise(
    model: FramewiseModel,
    clips: Sequence[Clip],
    examples: Sequence[Example],
    encodings: Encodings,
    selecting: Selecting,
    classifier: Name,
    run: Run,
) -> HeldOut:
    """Give the model its classifier and calibration. Returns how a twin fared on the fold that it had not seen."""
    rows, truths, sources = _rows(model, examples, encodings, run)
    people, folds = (
        groups_of([e.clip.sample for e in examples])[sources],
        np.array([e.clip.fold for e in examples])[sources],
    )

    def fitted(among: Ints) -> Classifier:
        selector = selecting.selected(rows[among], truths[among], people[among], run.seed)
        return fit_classifier(classifier, rows[among], truths[among], len(model.classes), run.seed, selector)

    twin, parts = copy(model), [np.flatnonzero(folds) if folds.any() else np.arange(len(rows)), np.arange(len(rows))]
    twin.classifier, model.classifier = map(
        fitted, tracked(parts, 2, "Selecting features and classifying", run.progress)
    )
    model.calibration, figures = calibrated(twin, [clip for clip in clips if not clip.fold], examples, run.progress)
    return figures


def _rows(
    model: FramewiseModel, examples: Sequence[Example], encodings: Encodings, run: Run
) -> tuple[Floats, Ints, Ints]:
    """Features, classes and the examples that they come from, with each class given a like share of the rows."""
    rng, targets = np.random.default_rng(run.seed), [encodings[e.clip, e.person].targets(e) for e in examples]
    counts = Counter(np.concatenate(targets).tolist())
    quota = MOST_ROWS / (len(model.classes) + 1)
    rows, truths, sources = [], [], list[int]()
    for place, example in enumerate(tracked(examples, len(examples), "Describing the frames", run.progress)):
        own, marks = encodings[example.clip, example.person], targets[place]
        features = model.describe(own.rows.astype(np.float32))
        chances = np.array([(mark >= 0) * quota * (1 if mark else 2) / (2 * counts[mark]) for mark in marks.tolist()])
        for mirrored in features:
            if len(frames := np.flatnonzero(rng.random(len(marks)) < chances)):
                rows.append(summed_up(mirrored, own.ticks, model.moment, frames))
                truths.append(marks[frames])
        # An action may fill its clips. Someone who holds the first or last pose still is idle all the same.
        if counts[0] < counts.total() / (2 * len(model.classes)):
            ends = features[rng.integers(2, size=2), [0, -1], None]
            rows.append(summed_up(ends, np.zeros(1, int), model.moment, np.zeros(1, int))[:, 0])
            truths.append(np.zeros(2, int))
        sources += [place] * (sum(map(len, truths)) - len(sources))
    return np.concatenate(rows), np.concatenate(truths), np.array(sources)
