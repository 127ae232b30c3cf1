"""What `train`, `evaluate` and `compare` do before any learning: check the options, and look over the data."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wardsight.api.inputs import Folder
from wardsight.assess.experiment import Experiment
from wardsight.datasets.survey import Survey, read_samples, survey
from wardsight.errors import InputError, listed
from wardsight.media.sources import Source
from wardsight.recipes.catalogue import recipe_named
from wardsight.runtime.progress import Progress, silent
from wardsight.runtime.run import Run

log = logging.getLogger(__name__)

Overview = Callable[[Survey], None]
"""Called with what the data set holds, before the long work begins."""


def experiment_of(
    recipe: str, settings: Mapping[str, Any] | None, seed: int, device: str, progress: Progress | None
) -> Experiment:
    chosen = recipe_named(recipe)
    if not 0 <= seed < 2**32:
        raise InputError(f"seed: give a whole number from 0 to {2**32 - 1}")
    if device != "cpu":
        from wardsight.networks.training import check_device

        check_device(device)
    return Experiment(chosen, chosen.configured(settings or {}), Run(seed, progress or silent, device))


def surveyed(
    data: Folder, classes: Sequence[str] | None, progress: Progress | None, overview: Overview | None, testing: bool
) -> Survey:
    if (source := Source.at(data)).kind == "stream":
        raise InputError(f"{source.name}: labelled data is a folder or a table of clips on this machine")
    wanted = classes.split(",") if isinstance(classes, str) else classes or ()
    found = survey(read_samples(Path(data), wanted), progress or silent, opening_test=testing)
    if not found.samples:
        raise InputError("\n".join([*found.unreadable, *found.duplicates, f"{data}: no clip in it can be used"]))
    for line in found.duplicates:
        log.warning("%s", line)
    if found.both_sides:
        log.warning("in both the training and the test rows: %s", listed(found.both_sides))
    if overview:
        overview(found)
    return found


def check_writable(folder: Path, names: Sequence[str] = ()) -> None:
    """Now, and not after an hour's work. names: files that it must not hold yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot write there")
    if earlier := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder}: holds {earlier[0]} from an earlier run; name another folder")
