"""Before any learning, `train`, `evaluate` and `compare` all check their options and inspect the data."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wardsight.actions.recipe import Recipe
from wardsight.api.inputs import Folder, axes_of, corrections_of, names_in
from wardsight.core.errors import InputError, listed
from wardsight.core.labels import OTHER
from wardsight.evaluation.experiment import Experiment
from wardsight.evaluation.labelled_data import LabelledData, rows_left_out
from wardsight.recipes import FOR_PICTURES, recipe_named
from wardsight.runtime.progress import Progress, silent
from wardsight.runtime.run import Run
from wardsight.sources.skeleton_files import NAMED_ARRAYS_SUFFIX, SkeletonOptions, holds_skeletons
from wardsight.sources.source import Source
from wardsight.training.datasets.inspection import DatasetSummary, inspect_dataset
from wardsight.training.datasets.reading import read_samples
from wardsight.training.datasets.samples import Sample, are_sounds, noun_for, of_one_kind

log = logging.getLogger(__name__)

Overview = Callable[[DatasetSummary], None]
"""An overview is called with what the data set holds, before the long work begins."""


def recipe_for(name: str, data: Folder) -> Recipe[Any]:
    """Return the recipe with this name. What `default` means depends on whether the data are clips or pictures."""
    recipe = recipe_named(name)
    if recipe.name == "default" and of_one_kind(_samples(data, None, warn=False))[0].still:
        return recipe_named(FOR_PICTURES)
    return recipe


def holds_sounds(data: Folder) -> bool:
    """Tell whether a data set holds nothing but files of sound."""
    return are_sounds(_samples(data, None, warn=False))


def experiment_of(
    recipe: Recipe[Any], settings: Mapping[str, Any] | None, seed: int, device: str, progress: Progress | None
) -> Experiment:
    """Check the seed and the recipe's settings, and return an experiment with them."""
    if not 0 <= seed < 2**32:
        raise InputError(f"seed: give a whole number from 0 to {2**32 - 1}")
    return Experiment(recipe, recipe.parse_settings(settings or {}), Run(seed, progress or silent, device))


def skeleton_options(fps: float | str | None, axes: str | None) -> SkeletonOptions:
    """Check the frame rate and the order of coordinates that a user gave for skeleton files."""
    return SkeletonOptions(corrections_of(fps=fps).fps, axes_of(axes))


def load_dataset(
    data: Folder,
    classes: Sequence[str] | None,
    progress: Progress | None,
    overview: Overview | None,
    testing: bool,
    skeletons: SkeletonOptions | None = None,
) -> LabelledData:
    """Read and inspect a data set, and log what is wrong with it. Raises `InputError` if nothing is usable.

    classes: use only the rows of these classes, and those labelled `other`, which are no class.
    testing: True if the test rows will be used, and so must open too.
    skeletons: how to read any of its files that hold another program's skeletons.
    """
    rows = _samples(data, None)
    wanted = None
    if names_in(classes or ()):
        wanted = frozenset({OTHER, *(sample.label for sample in _samples(data, classes, warn=False))})
    samples = [row for row in rows if not wanted or row.label in wanted]
    if unwanted := Counter(row.label for row in rows if wanted and row.label not in wanted):
        log.info("Left out by --classes: %s", listed([f"{label} ({unwanted[label]})" for label in sorted(unwanted)]))
    samples = _with_options(samples, skeletons or SkeletonOptions(), data)
    if testing and are_sounds(samples):
        raise InputError(f"{data}: holds sounds, which only `train` takes; it prints their held-out figures")
    if not are_sounds(samples) and (sounds := [sample.file.name for sample in samples if sample.sound]):
        log.warning("left out, as sounds among clips or pictures: %s", listed(sounds))
        samples = [sample for sample in samples if not sample.sound]
    if 0 < len(stills := [sample.file.name for sample in samples if sample.still]) < len(samples):
        log.warning("left out, as pictures among clips: %s", listed(stills))
    found = inspect_dataset(of_one_kind(samples), progress or silent, opening_test=testing)
    if not found.samples:
        raise InputError(
            "\n".join([*found.unreadable, *found.duplicates, f"{data}: no {noun_for(samples)} in it can be used"])
        )
    for line in found.duplicates:
        log.warning("%s", line)
    if found.both_sides:
        log.warning("in both the training and the test rows: %s", listed(found.both_sides))
    if overview:
        overview(found)
    return LabelledData(found.samples, found.unreadable, rows_left_out(rows, found.samples), wanted)


def _with_options(samples: list[Sample], options: SkeletonOptions, data: Folder) -> list[Sample]:
    """Give the options to the samples that are skeletons. A row's own `fps`, if the table has one, comes first."""
    files = set(filter(holds_skeletons, {sample.file for sample in samples}))
    if not files and options != SkeletonOptions():
        raise InputError(f"{data}: holds no skeleton files, which are all that --fps and --axes apply to here")

    def options_of(sample: Sample) -> SkeletonOptions:
        try:
            fps = corrections_of(fps=dict(sample.cohorts).get("fps", "").replace(",", ".") or options.fps).fps
        except InputError as error:
            raise InputError(f"{sample.file}: {error}") from None
        if not (fps or sample.file.suffix.lower() == NAMED_ARRAYS_SUFFIX):  # said once, and not for each file
            raise InputError(f"{data}: skeletons do not tell their frame rate; give --fps, or a column named fps")
        return replace(options, fps=fps)

    return [replace(sample, skeletons=options_of(sample)) if sample.file in files else sample for sample in samples]


def _samples(data: Folder, classes: Sequence[str] | None, warn: bool = True) -> list[Sample]:
    if (source := Source.at(data)).kind == "stream":
        raise InputError(f"{source.name}: labelled data is a folder or a table of files on this machine")
    return read_samples(Path(data), names_in(classes or ()), warn)
