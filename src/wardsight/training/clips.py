"""Samples made ready to learn from: tracked in every view, and put into folds."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wardsight.actions.bouts import SHORTEST
from wardsight.actions.decisions import Classes
from wardsight.core.errors import InputError, listed
from wardsight.core.frame import FPS
from wardsight.core.labels import OTHER
from wardsight.core.window import Window
from wardsight.perception.finders import Finder
from wardsight.runtime.progress import in_parallel
from wardsight.runtime.run import Run
from wardsight.training.clip_features import ClipFeatures, clip_features_of
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.samples import Sample, classes_of, noun_for

log = logging.getLogger(__name__)

FOLDS = 4


@dataclass(frozen=True, eq=False)
class Clip:
    """label: its class's place, 0 for `other`. views: the plain one first."""

    sample: Sample
    label: int
    fold: int
    views: Sequence[ClipFeatures]

    def tracks(self, view: ClipFeatures) -> dict[int, Window]:
        return _tracks_within(view, self.sample.around)


def prepare_clips(
    samples: Sequence[Sample], finder: Finder, views: Sequence[str], run: Run, folds: int = FOLDS
) -> tuple[Classes, list[Clip], list[str]]:
    """The classes, the clips that show someone, and a line for each file that could not be read."""
    classes = classes_of(samples)
    check_counts(samples, classes)
    by_file = defaultdict(list)
    for sample in samples:
        by_file[sample.recording].append(sample)

    def views_of(rows: list[Sample]) -> list[ClipFeatures] | str:
        spans = [row.around for row in rows if row.around]
        try:
            return list(
                clip_features_of(rows[0].file, rows[0].digest, finder, views, spans * (len(spans) == len(rows)))
            )
        except InputError as error:
            return str(error)

    found = in_parallel(views_of, list(by_file.values()), "Tracking people in the clips", run.progress)
    read, errors = dict(zip(by_file, found, strict=True)), [views for views in found if isinstance(views, str)]
    readable = [(sample, own) for sample in samples if not isinstance(own := read[sample.recording], str)]
    usable = [(sample, views) for sample, views in readable if _tracks_within(views[0], sample.span)]
    if empty := [s.file.name for s, views in readable if not _tracks_within(views[0], s.span)]:
        log.warning("left out, since nobody was found in %d: %s", len(empty), listed(empty))
    kept = [sample for sample, _ in usable]
    check_counts(kept, classes, "readable clip with a person in it", errors)
    placed = zip(usable, inner_folds(kept, folds, run.seed).tolist(), strict=True)
    clips = [Clip(sample, classes.index(sample.label), fold, views) for (sample, views), fold in placed]
    return Classes(classes), clips, errors


def check_counts(samples: Sequence[Sample], classes: Sequence[str], what: str = "", errors: Sequence[str] = ()) -> None:
    """what: the word for a sample. errors: lines that may explain a lack."""
    if len(classes) < 2:
        raise InputError(f"the training rows need a label besides {OTHER}")
    counts = Counter(sample.label for sample in samples)
    if few := [name for name in classes[1:] if counts[name] < 2]:
        has = f"{'one' if counts[few[0]] else 'no'} {what or noun_for(samples)}"
        raise InputError("\n".join([*errors, f"{few[0]}: this class has {has}, and needs two or more"]))


def _tracks_within(view: ClipFeatures, seconds: tuple[float, float] | None) -> dict[int, Window]:
    """Everyone in that part of a file for long enough to judge."""
    tracks = view.tracks
    if seconds:
        first, last = (round(moment * FPS) for moment in seconds)
        parts = {number: (max(first, track.start), min(last + 1, track.stop)) for number, track in tracks.items()}
        tracks = {number: tracks[number].cut(start, stop) for number, (start, stop) in parts.items() if start < stop}
    return {number: track for number, track in tracks.items() if track.present.sum() >= SHORTEST}
