"""`wardsight.train` learns a model from labelled data, and saves it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wardsight.actions.model_folder import MANIFEST, read_manifest
from wardsight.actions.training_record import HeldOutSound, TrainingRecord
from wardsight.api.inputs import Folder, check_writable, folder_of
from wardsight.api.learning import Overview, experiment_of, holds_sounds, load_dataset, recipe_for, skeleton_options
from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.recipes import load_model, recipe_named
from wardsight.recipes.default.model import DefaultModel
from wardsight.runtime.cluster import spread_over
from wardsight.runtime.devices import running_on
from wardsight.runtime.progress import Progress
from wardsight.runtime.run import Run
from wardsight.training.clips import check_counts
from wardsight.training.datasets.samples import Sample, classes_of, noun_for
from wardsight.training.saving import save_model
from wardsight.training.trainer import Fitted


@dataclass(frozen=True)
class Trained:
    """This is the result of `train`.

    training: the counts and held-out figures, as in `model.json`. errors: a line for each unreadable file.
    """

    folder: Path
    training: TrainingRecord
    errors: list[str]


def train(
    data: Folder,
    out: Folder,
    *,
    recipe: str = "default",
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    classes: Sequence[str] | None = None,
    fps: float | str | None = None,
    axes: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    ray: str | None = None,
    replace: bool = False,
    adapt: bool = False,
    model: Folder | None = None,
    progress: Progress | None = None,
    overview: Overview | None = None,
) -> Trained:
    """Learn a model from labelled clips or pictures, leaving out rows marked `test`, and save it in `out`.

    From files of sound alone, it learns those sounds, and saves `model` or the built-in one with them added.

    settings: the recipe's, of which `steps` is one. classes: learn only these, or a named selection, against the
        rows labelled `other`.
    fps, axes: the frame rate of any skeleton files, and the order of their coordinates, as in `watch`.
    adapt: start from `model`, or the built-in one, and adapt its skeleton head to a site's reviewed events.
    """
    folder = Path(out)
    given = dict(settings or {}) | ({} if steps is None else {"steps": steps})
    if (sounds := holds_sounds(data)) and (adapt or given or recipe != "default"):
        raise InputError(f"{data}: holds sounds, which are learnt without a recipe, settings or --adapt")
    if model is not None and not (adapt or sounds):
        raise InputError("--model names the model to adapt: add --adapt")
    if adapt and (given or recipe != "default" or read_manifest(folder_of(model)).recipe != "default"):
        raise InputError("only a model of the default recipe can be adapted, and it keeps its settings")
    experiment = experiment_of(recipe_for(recipe, data), given, seed, device, progress)
    if (folder / MANIFEST).exists() and not replace:
        raise InputError(f"{folder}: holds a model already; name another folder, or add --replace")
    check_writable(folder)
    with running_on(device), spread_over(ray):
        found = load_dataset(data, classes, progress, overview, testing=False, skeletons=skeleton_options(fps, axes))
        samples = [sample for sample in found.samples if not sample.test]
        if sounds:
            return Trained(folder, _with_sounds(folder_of(model), samples, experiment.run, folder), found.unreadable)
        if adapt:
            if found.samples[0].still:
                raise InputError(f"{data}: adapting needs clips or tracks, and these are pictures")
            return Trained(folder, _adapted(folder_of(model), samples, experiment.run, folder), found.unreadable)
        check_counts(samples, classes_of(samples), "readable " * bool(found.unreadable) + noun_for(samples))
        fitted, settled = experiment.fit(samples)
    fitted.training.skipped += len(found.unreadable)
    save_model(fitted, experiment.recipe, settled, samples, folder)
    experiment.finish()
    return Trained(folder, fitted.training, found.unreadable + fitted.errors)


def _with_sounds(start: Path, samples: Sequence[Sample], run: Run, folder: Path) -> TrainingRecord:
    """Save the model in `start` with these sounds, in place of any that it had."""
    from wardsight.training.datasets.sounds import sound_clips
    from wardsight.training.sounds import fit_sounds

    manifest, model = read_manifest(start), load_model(start)
    if taken := sorted({sample.label for sample in samples} & set(model.classes.names) - {OTHER, *SYMPTOMS}):
        raise InputError(f"{taken[0]}: the model sees an action of that name; give the sound another")
    fitted = fit_sounds(sound_clips(samples), run.seed, run.progress)
    model.own_sounds = fitted.detector
    figures = {label: HeldOutSound(**vars(each)) for label, each in fitted.figures.items()}
    training = manifest.training.model_copy(update={"sounds": figures})
    recipe = recipe_named(manifest.recipe)
    settings = recipe.parse_settings(manifest.settings)
    save_model(Fitted(model, training, []), recipe, settings, samples, folder, manifest.trained_on or "")
    return training


def _adapted(start: Path, samples: Sequence[Sample], run: Run, folder: Path) -> TrainingRecord:
    """Adapt the model in `start`, and save it. It keeps its first record, whose error rates flu support needs."""
    from wardsight.recipes.default.adapt import adapt

    manifest = read_manifest(start)
    base = load_model(start)
    recipe = recipe_named("default")
    assert isinstance(base, DefaultModel)
    adapted = adapt(base, settings := recipe.parse_settings(manifest.settings), samples, run)
    facts = {"reviews": adapted.reviews, "reviews_right_before": adapted.before, "reviews_right_after": adapted.after}
    training = manifest.training.model_copy(update={"facts": manifest.training.facts | facts})
    adapted.model.own_sounds = base.own_sounds
    save_model(Fitted(adapted.model, training, []), recipe, settings, samples, folder, manifest.trained_on or "")
    return training
