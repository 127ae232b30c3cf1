"""`wardsight.train`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wardsight.api.inputs import Folder, check_writable
from wardsight.api.learning import Overview, experiment_of, recipe_for, surveyed
from wardsight.datasets.samples import classes_of, noun_for
from wardsight.errors import InputError
from wardsight.recipes.account import Training
from wardsight.recipes.clips import check_counts
from wardsight.recipes.folder import MANIFEST, save_model
from wardsight.runtime.progress import Progress


@dataclass(frozen=True)
class Trained:
    """training: counts and held-out figures, as in `model.json`. errors: a line for each unreadable file."""

    folder: Path
    training: Training
    errors: list[str]


def train(
    data: Folder,
    out: Folder,
    *,
    recipe: str = "default",
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    classes: Sequence[str] | None = None,
    seed: int = 0,
    device: str = "cpu",
    replace: bool = False,
    progress: Progress | None = None,
    overview: Overview | None = None,
) -> Trained:
    """Learn a model from labelled clips or pictures, leaving out rows marked `test`, and save it in `out`.

    settings: the recipe's, of which `steps` is one. classes: learn only these, or a named selection.
    """
    folder, given = Path(out), dict(settings or {}) | ({} if steps is None else {"steps": steps})
    experiment = experiment_of(recipe_for(recipe, data), given, seed, device, progress)
    if (folder / MANIFEST).exists() and not replace:
        raise InputError(f"{folder}: holds a model already; name another folder, or add --replace")
    check_writable(folder)
    found = surveyed(data, classes, progress, overview, testing=False)
    samples = [sample for sample in found.samples if not sample.test]
    check_counts(samples, classes_of(samples), "readable " * bool(found.unreadable) + noun_for(samples))
    fitted, settled = experiment.fit(samples)
    fitted.training.skipped += len(found.unreadable)
    save_model(fitted, experiment.recipe, settled, samples, folder)
    experiment.finish()
    return Trained(folder, fitted.training, found.unreadable + fitted.errors)
