"""A clip is a sample that is ready to learn from: tracked in every view, and put into a fold."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.actions.bouts import SHORTEST
from wardsight.actions.decisions import Classes
from wardsight.core import boxes
from wardsight.core.errors import InputError, listed
from wardsight.core.frame import FPS
from wardsight.core.labels import OTHER
from wardsight.core.window import Window
from wardsight.perception.finders import Finder
from wardsight.runtime.progress import in_parallel
from wardsight.runtime.run import Run
from wardsight.training.clip_features import ClipFeatures, clip_features_of, prominence
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.samples import Sample, classes_of, noun_for

log = logging.getLogger(__name__)

FOLDS = 4
MIN_IN_BOX = 0.5
"""Someone is in a label's box once this share of the smaller of the two boxes lies within the larger."""


@dataclass(frozen=True, eq=False)
class Clip:
    """A clip joins a sample to its features.

    label: its class's index, 0 for `other`. views: its features in each view, the plain one first.
    """

    sample: Sample
    label: int
    fold: int
    views: Sequence[ClipFeatures]

    def tracks(self, view: ClipFeatures) -> dict[int, Window]:
        """Return the tracks in one view by person, cut to the seconds that belong to this sample."""
        return _tracks_within(view, self.sample.around)

    def actor(self) -> Window:
        """Return the track that a timed label is about: the one in the label's box, or else the most prominent."""
        number = actor_in(self.views[0], self.sample)
        assert number is not None  # or the sample would have been left out
        return self.tracks(self.views[0])[number]


def actor_in(view: ClipFeatures, sample: Sample) -> int | None:
    """Return the number of the person whom a timed label is about, or None if they were not found."""
    candidates = _candidates(view, sample)

    def fit(number: int) -> float:
        track = candidates[number]
        return float(boxes.iou(track.xyxy, np.array(sample.box)).sum()) if sample.box else prominence(track)

    return max(candidates, key=fit, default=None)


def prepare_clips(
    samples: Sequence[Sample], finder: Finder, views: Sequence[str], run: Run, folds: int = FOLDS
) -> tuple[Classes, list[Clip], list[str]]:
    """Track the samples. Return the classes, the clips that show someone, and a line for each unreadable file."""
    classes = classes_of(samples)
    check_counts(samples, classes)
    by_file = defaultdict(list)
    for sample in samples:
        by_file[sample.recording].append(sample)

    def views_or_error(rows: list[Sample]) -> list[ClipFeatures] | str:
        spans = [row.around for row in rows if row.around]
        within = spans if len(spans) == len(rows) else []
        try:
            return list(clip_features_of(rows[0].file, rows[0].digest, finder, views, within, rows[0].skeletons))
        except InputError as error:
            return str(error)

    found = in_parallel(views_or_error, list(by_file.values()), "Tracking people in the clips", run.progress)
    errors = [each for each in found if isinstance(each, str)]
    features = {recording: each for recording, each in zip(by_file, found, strict=True) if not isinstance(each, str)}
    usable, empty = [], []
    for sample in samples:
        if sample.recording not in features:
            continue
        if _candidates(features[sample.recording][0], sample):
            usable.append(sample)
        else:
            empty.append(sample.file.name)
    if empty:
        log.warning("left out, since nobody was found in %d: %s", len(empty), listed(empty))
    check_counts(usable, classes, "readable clip with a person in it", errors)
    clips = [
        Clip(sample, classes.index(sample.label), fold, features[sample.recording])
        for sample, fold in zip(usable, inner_folds(usable, folds, run.seed).tolist(), strict=True)
    ]
    return Classes(classes), clips, errors


def check_counts(samples: Sequence[Sample], classes: Sequence[str], what: str = "", errors: Sequence[str] = ()) -> None:
    """Raise `InputError` unless there is an action, and each action has two samples or more.

    what: the word for a sample in the message. errors: lines that may explain a lack, which go before it.
    """
    if len(classes) < 2:
        raise InputError(f"the training rows need a label besides {OTHER}")
    counts = Counter(sample.label for sample in samples)
    if few := [name for name in classes[1:] if counts[name] < 2]:
        has = f"{'one' if counts[few[0]] else 'no'} {what or noun_for(samples)}"
        raise InputError("\n".join([*errors, f"{few[0]}: this class has {has}, and needs two or more"]))


def _candidates(view: ClipFeatures, sample: Sample) -> dict[int, Window]:
    """Return everyone whom a sample may be about, cut to its span. Whoever never enters its box is a bystander."""
    tracks = _tracks_within(view, sample.span)
    if not (sample.span and sample.box):
        return tracks
    box = np.array(sample.box)
    return {number: track for number, track in tracks.items() if boxes.nested(track.xyxy, box).max() >= MIN_IN_BOX}


def _tracks_within(view: ClipFeatures, seconds: tuple[float, float] | None) -> dict[int, Window]:
    """Return everyone who is in that part of a file for long enough to be judged."""
    tracks = view.tracks
    if seconds:
        first, last = (round(moment * FPS) for moment in seconds)
        parts = {number: (max(first, track.start), min(last + 1, track.stop)) for number, track in tracks.items()}
        tracks = {number: tracks[number].cut(start, stop) for number, (start, stop) in parts.items() if start < stop}
    return {number: track for number, track in tracks.items() if track.present.sum() >= SHORTEST}
