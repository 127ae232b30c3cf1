"""Selecting features and fitting the classifier of a model that classifies frame by frame."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wardsight.actions.framewise import FramewiseModel, FramewiseSettings
from wardsight.actions.training_record import HeldOut
from wardsight.core.arrays import Floats, Ints
from wardsight.runtime.progress import tracked
from wardsight.runtime.run import Run
from wardsight.training.clips import Clip
from wardsight.training.datasets.folds import groups_of
from wardsight.training.encoded_tracks import EncodedTracks
from wardsight.training.estimators import fit_classifier
from wardsight.training.examples import Example
from wardsight.training.selectors import fit_selector
from wardsight.training.validation import calibrate_on_held_out

MOST_ROWS = 7000
"""A support vector machine's time and memory grow with the square of this."""


def fit_framewise(
    model: FramewiseModel,
    twin: FramewiseModel,
    clips: Sequence[Clip],
    examples: Sequence[Example],
    encodings: EncodedTracks,
    settings: FramewiseSettings,
    run: Run,
) -> HeldOut:
    """Give the model its classifier and calibration. Returns how its twin fared on the fold that it had not seen."""
    for each, own in ((twin, [example for example in examples if example.clip.fold] or examples), (model, examples)):
        rows, truths, sources = _rows(each, own, encodings, run)
        selector = fit_selector(settings, rows, truths, groups_of([e.clip.sample for e in own])[sources], run.seed)
        each.classifier = fit_classifier(settings.classifier, rows, truths, len(model.classes), run.seed, selector)
    model.calibration, figures = calibrate_on_held_out(
        twin, [clip for clip in clips if not clip.fold], examples, run.progress
    )
    return figures


def _rows(
    model: FramewiseModel, examples: Sequence[Example], encodings: EncodedTracks, run: Run
) -> tuple[Floats, Ints, Ints]:
    """Features, classes and the examples that they come from, with each class given a like share of the rows."""
    rng, tracks = np.random.default_rng(run.seed), [encodings[e.clip, e.person].within(e.window) for e in examples]
    targets = [own.targets(example) for own, example in zip(tracks, examples, strict=True)]
    counts = Counter(np.concatenate(targets).tolist())
    quota = MOST_ROWS / (len(model.classes) + 1)
    rows, truths, sources = [], [], list[int]()
    for place, example in enumerate(tracked(examples, len(examples), "Describing the frames", run.progress)):
        own, marks = tracks[place], targets[place]
        encoded, shares = own.rows.astype(np.float32), np.where(marks > 0, 1, 2) * (marks >= 0)
        frames = np.flatnonzero(rng.random(len(marks)) < quota * shares / [2 * counts[mark] for mark in marks.tolist()])
        if len(frames):
            views = model.rows(encoded, own.ticks, example.window, frames)
            rows += list(views)
            truths += [marks[frames]] * len(views)
        # An action may fill its clips. Someone who holds the first or last pose still is idle all the same.
        for end in (slice(1), slice(-1, None)) if counts[0] < counts.total() / (2 * len(model.classes)) else ():
            rows.append(model.rows(encoded[end], own.ticks[end], example.window, np.zeros(1, int))[0])
            truths.append(np.zeros(1, int))
        sources += [place] * (sum(map(len, truths)) - len(sources))
    return np.concatenate(rows), np.concatenate(truths), np.array(sources)
