"""`wardsight.compare` trains and tests several methods on the same splits."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from wardsight.actions.model import Model
from wardsight.actions.recipe import Recipe
from wardsight.api.inputs import Folder, check_writable, names_in
from wardsight.api.learning import Overview, experiment_of, load_dataset, recipe_for, skeleton_options
from wardsight.core.errors import InputError
from wardsight.core.settings import setting_name
from wardsight.evaluation.comparison import Contender, ranked
from wardsight.evaluation.evaluation import evaluation_of
from wardsight.evaluation.experiment import Experiment
from wardsight.evaluation.protocols import Protocol
from wardsight.evaluation.risk import Costs
from wardsight.perception.picture import Picture
from wardsight.pipeline.classifying import classify_clip
from wardsight.reports import assessment
from wardsight.runtime.cluster import spread_over
from wardsight.runtime.devices import running_on
from wardsight.runtime.progress import Progress, in_parallel, silent
from wardsight.sources.source import PICTURE_SUFFIXES, Source
from wardsight.training.datasets.samples import Sample

TIMED_CLIPS = 12


def compare(
    data: Folder,
    recipes: Sequence[str],
    *,
    settings: Mapping[str, Any] | None = None,
    vary: tuple[str, Sequence[Any]] | None = None,
    protocol: str | Protocol | None = None,
    classes: Sequence[str] | None = None,
    fps: float | str | None = None,
    axes: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    ray: str | None = None,
    out: Folder | None = None,
    progress: Progress | None = None,
    overview: Overview | None = None,
) -> list[Contender]:
    """Train and test recipes on the same splits, and test each against the best.

    settings: each goes to the recipes that have it, or as `recipe.name` to that one.
    vary: a setting and its values, each of which is a contender for every recipe that has it.
    fps, axes: the frame rate of any skeleton files, and the order of their coordinates, as in `watch`.
    """
    plan = protocol if isinstance(protocol, Protocol) else Protocol(protocol)
    chosen = {name.lower(): recipe_for(name, data) for name in names_in(recipes)}
    experiments = {
        name: experiment_of(chosen[recipe], own, seed, device, progress)
        for name, recipe, own in _contenders(chosen, settings or {}, vary)
    }
    if len(experiments) < 2:
        raise InputError("give two recipes or more, or a setting to vary; `evaluate` measures one")
    if out:
        check_writable(Path(out), assessment.NAMES)
    with running_on(device), spread_over(ray):
        found = load_dataset(data, classes, progress, overview, testing=True, skeletons=skeleton_options(fps, axes))
        for experiment in experiments.values():
            experiment.check(found.samples)
        splits = plan.splits(found.samples, seed)
        entries = []
        for name, experiment in experiments.items():
            predictions = experiment.run_splits(splits, found, f"{name}: ")
            predictions.errors[:0] = found.unreadable
            evaluation = evaluation_of(name, plan.name_for(found.samples), splits, predictions, Costs())
            entries.append((name, evaluation, _speed(experiment, splits[-1].test)))
    contenders = ranked(entries)
    if out:
        assessment.write_comparison(contenders, Path(out))
    for experiment in experiments.values():
        experiment.finish()
    return contenders


def _contenders(
    recipes: Mapping[str, Recipe[Any]], settings: Mapping[str, Any], vary: tuple[str, Sequence[Any]] | None
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each contender's name, recipe and settings."""
    known = {name: recipe.settings.model_fields for name, recipe in recipes.items()}

    def recipes_with(key: str) -> tuple[list[str], str]:
        only, _, name = setting_name(key).rpartition(".")
        found = [recipe for recipe, fields in known.items() if name in fields and only in ("", setting_name(recipe))]
        if not found:
            raise InputError(f"{key}: none of these recipes has such a setting; `wardsight recipes` lists them")
        return found, name

    own: dict[str, dict[str, Any]] = {recipe: {} for recipe in known}
    for key, value in settings.items():
        found, name = recipes_with(key)
        for recipe in found:
            own[recipe][name] = value
    varied, name = recipes_with(vary[0]) if vary else ([], "")
    for recipe in known:
        if vary and recipe in varied:
            yield from ((f"{recipe}, {name}={value}", recipe, own[recipe] | {name: value}) for value in vary[1])
        else:
            yield recipe, recipe, own[recipe]


def _speed(experiment: Experiment, test: Sequence[Sample]) -> float | None:
    """Time the last model in clips a second, as `classify` runs it, after one to warm up. Only whole clips count."""
    model = experiment.release()
    files = [sample.file for sample in test if not (sample.span or sample.skeletons)]
    files = files[:: max(len(files) // TIMED_CLIPS, 1)][:TIMED_CLIPS]
    if not (model and files):
        return None
    _classify(model, files[0])
    started = perf_counter()
    in_parallel(lambda file: _classify(model, file), files, "", silent)
    return len(files) / (perf_counter() - started)


def _classify(model: Model, file: Path) -> None:
    with suppress(InputError):  # the evaluation has named it
        if (source := Source.at(file.absolute())).suffix in PICTURE_SUFFIXES:
            model.judge_picture(Picture.at(source))
        else:
            classify_clip(source, model, threading.Event())
