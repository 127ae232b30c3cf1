"""This module selects the features and fits the classifier of a model that classifies frame by frame."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.actions.framewise import FramewiseModel, FramewiseSettings
from wardsight.actions.training_record import HeldOut
from wardsight.core.arrays import Floats, Ints
from wardsight.runtime.progress import tracked
from wardsight.runtime.run import Run
from wardsight.training.clips import Clip
from wardsight.training.datasets.folds import groups_of
from wardsight.training.encoded_tracks import EncodedTracks, localise_encoded
from wardsight.training.estimators import fit_classifier
from wardsight.training.examples import Example
from wardsight.training.selectors import fit_selector
from wardsight.training.validation import calibrate_on_held_out
from wardsight.training.whole_clips import whole_clip_examples

MAX_ROWS = 7000
"""About this many frames are drawn, since a support vector machine's time and memory grow with their square."""


def framewise_examples(
    clips: Sequence[Clip], classes: Classes, encodings: EncodedTracks, as_written: bool
) -> list[Example]:
    """Return the examples to learn from. As written, every frame has its clip's label; otherwise the action's do."""
    if not as_written:
        return localise_encoded(clips, classes, encodings)
    return [example for example in whole_clip_examples(clips) if (example.clip, example.person) in encodings]


def fit_framewise(
    model: FramewiseModel,
    validation_model: FramewiseModel,
    clips: Sequence[Clip],
    examples: Sequence[Example],
    encodings: EncodedTracks,
    settings: FramewiseSettings,
    run: Run,
    as_written: bool,
) -> HeldOut:
    """Give the model its classifier and calibration, and return its held-out figures.

    validation_model: a copy whose networks have not seen fold 0. Its classifier is fitted without that fold too.
    as_written: True to select as the paper does, and to learn `other` only from clips with that label.
    """
    outside_fold_0 = [example for example in examples if example.clip.fold] or examples
    for each, own in ((validation_model, outside_fold_0), (model, examples)):
        rows, truths, sources = (_plain_rows if as_written else _training_rows)(each, own, encodings, run)
        people = groups_of([example.clip.sample for example in own])[sources]
        selector = fit_selector(settings, rows, truths, people, run.seed, as_written, sources)
        each.knows_other = not as_written or bool((truths == 0).any())
        each.classifier = fit_classifier(settings.classifier, rows, truths, len(model.classes), run.seed, selector)
    model.calibration, figures = calibrate_on_held_out(
        validation_model, [clip for clip in clips if not clip.fold], examples, run.progress
    )
    return figures


def _plain_rows(
    model: FramewiseModel, examples: Sequence[Example], encodings: EncodedTracks, run: Run
) -> tuple[Floats, Ints, Ints]:
    """Return as `_training_rows` does, for all frames in their order, or an even share of them if they are too many."""
    tracks = [encodings[example.clip, example.person].within(example.window) for example in examples]
    stride = math.ceil(sum(len(track.ticks) for track in tracks) / MAX_ROWS)
    rows = []
    for example, track in tracked(
        zip(examples, tracks, strict=True), len(tracks), "Describing the frames", run.progress
    ):
        frames = np.arange(0, len(track.ticks), stride)
        rows.append(model.rows(track.rows.astype(np.float32), track.ticks, example.window, frames)[0])
    sources = np.repeat(np.arange(len(rows)), [len(each) for each in rows])
    return np.concatenate(rows), np.array([example.clip.label for example in examples])[sources], sources


def _training_rows(
    model: FramewiseModel, examples: Sequence[Example], encodings: EncodedTracks, run: Run
) -> tuple[Floats, Ints, Ints]:
    """Return features, their classes and the indices of their examples. Idle frames get twice an action's share."""
    rng = np.random.default_rng(run.seed)
    tracks = [encodings[example.clip, example.person].within(example.window) for example in examples]
    targets = [track.targets(example) for track, example in zip(tracks, examples, strict=True)]
    counts = Counter(np.concatenate(targets).tolist())
    rows_per_share = MAX_ROWS / (len(model.classes) + 1)
    few_idle_frames = counts[0] < counts.total() / (2 * len(model.classes))
    rows, truths, sources = [], [], list[int]()
    for index, example in enumerate(tracked(examples, len(examples), "Describing the frames", run.progress)):
        track, classes = tracks[index], targets[index]
        encoded = track.rows.astype(np.float32)
        shares = np.select([classes > 0, classes == 0], [1, 2], 0)
        chances = rows_per_share * shares / [2 * counts[label] for label in classes.tolist()]
        frames = np.flatnonzero(rng.random(len(classes)) < chances)
        if len(frames):
            views = model.rows(encoded, track.ticks, example.window, frames)
            rows += list(views)
            truths += [classes[frames]] * len(views)
        if few_idle_frames:
            # An action may fill its clips. Someone who holds the first or last pose still is idle all the same.
            for end in (slice(1), slice(-1, None)):
                rows.append(model.rows(encoded[end], track.ticks[end], example.window, np.zeros(1, int))[0])
                truths.append(np.zeros(1, int))
        sources += [index] * (sum(map(len, truths)) - len(sources))
    return np.concatenate(rows), np.concatenate(truths), np.array(sources)
