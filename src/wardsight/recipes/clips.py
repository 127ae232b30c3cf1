"""Samples made ready to learn from: tracked in every view, and put into folds."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wardsight.datasets.footage import Footage, footage_of
from wardsight.datasets.samples import OTHER, Sample, folds_of
from wardsight.errors import InputError
from wardsight.media.frame import FPS
from wardsight.recipes.progress import Progress, in_parallel
from wardsight.windows.bouts import SHORTEST
from wardsight.windows.window import Window

log = logging.getLogger(__name__)

FOLDS = 4


@dataclass(frozen=True, eq=False)
class Clip:
    """label: its class's place, 0 for `other`. views: the plain one first."""

    sample: Sample
    label: int
    fold: int
    views: Sequence[Footage]

    def tracks(self, view: Footage) -> dict[int, Window]:
        return _tracks_within(view, self.sample.around)


def prepare(
    samples: Sequence[Sample], classes: Sequence[str], seed: int, progress: Progress
) -> tuple[list[Clip], list[str]]:
    """The clips that show someone, and a line for each file that could not be read."""
    _check_counts(samples, classes, "clip")
    files = list(dict.fromkeys(sample.file for sample in samples))
    read = dict(zip(files, in_parallel(_views, files, "Tracking people in the clips", progress), strict=True))
    errors = [views for views in read.values() if isinstance(views, str)]
    readable = [(sample, views) for sample in samples if not isinstance(views := read[sample.file], str)]
    usable = [(sample, views) for sample, views in readable if _tracks_within(views[0], sample.span)]
    if empty := [s.file.name for s, views in readable if not _tracks_within(views[0], s.span)]:
        log.warning("left out, since nobody was found in %d: %s", len(empty), ", ".join(empty))
    kept = [sample for sample, _ in usable]
    try:
        _check_counts(kept, classes, "readable clip with a person in it")
    except InputError as error:
        raise InputError("\n".join([*errors, str(error)])) from None
    placed = zip(usable, folds_of(kept, FOLDS, seed).tolist(), strict=True)
    return [Clip(sample, classes.index(sample.label), fold, views) for (sample, views), fold in placed], errors


def _views(file: Path) -> list[Footage] | str:
    try:
        return list(footage_of(file))
    except InputError as error:
        return str(error)


def _check_counts(samples: Sequence[Sample], classes: Sequence[str], what: str) -> None:
    if len(classes) < 2:
        raise InputError(f"the training rows need a label besides {OTHER}")
    counts = Counter(sample.label for sample in samples)
    if few := [name for name in classes[1:] if counts[name] < 2]:
        raise InputError(f"{few[0]}: this class has {'one' if counts[few[0]] else 'no'} {what}, and needs two or more")


def _tracks_within(view: Footage, seconds: tuple[float, float] | None) -> dict[int, Window]:
    """Everyone in that part of a file for long enough to judge."""
    tracks = view.tracks
    if seconds:
        first, last = (round(moment * FPS) for moment in seconds)
        parts = {number: (max(first, track.start), min(last + 1, track.stop)) for number, track in tracks.items()}
        tracks = {number: tracks[number].cut(start, stop) for number, (start, stop) in parts.items() if start < stop}
    return {number: track for number, track in tracks.items() if track.present.sum() >= SHORTEST}
