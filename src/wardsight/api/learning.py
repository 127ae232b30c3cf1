"""What `train`, `evaluate` and `compare` do before any learning: check the options, and look over the data."""

import logging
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
    found = survey(read_samples(Path(data), names_in(classes or ())), progress or silent, opening_test=testing)
    if not found.samples:
        raise InputError("\n".join([*found.unreadable, *found.duplicates, f"{data}: no clip in it can be used"]))
    for line in found.duplicates:
        log.warning("%s", line)
    if found.both_sides:
        log.warning("in both the training and the test rows: %s", listed(found.both_sides))
    if overview:
        overview(found)
    return found


def names_in(names: Sequence[str]) -> list[str]:
    """From a list, or from text with commas between them."""
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]
