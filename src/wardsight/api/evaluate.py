"""`wardsight.evaluate` measures a trained model, or a recipe by a protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wardsight.actions.model import Model
from wardsight.actions.model_folder import FINGERPRINT_DIGITS, read_manifest
from wardsight.actions.thresholds import GivenThresholds, thresholds_of
from wardsight.api.inputs import Folder, check_writable, folder_of
from wardsight.api.learning import Overview, experiment_of, load_dataset, recipe_for, skeleton_options
from wardsight.core.errors import InputError
from wardsight.evaluation.evaluation import Evaluation, evaluation_of
from wardsight.evaluation.labelled_data import LabelledData
from wardsight.evaluation.predictions import Predictions, predict
from wardsight.evaluation.protocols import Protocol, Split
from wardsight.evaluation.risk import Costs
from wardsight.recipes import load_model
from wardsight.reports import assessment
from wardsight.runtime.cluster import spread_over
from wardsight.runtime.devices import running_on
from wardsight.runtime.progress import Progress, silent


def evaluate(
    data: Folder,
    *,
    model: Folder | None = None,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    protocol: str | Protocol | None = None,
    classes: Sequence[str] | None = None,
    fps: float | str | None = None,
    axes: str | None = None,
    costs: Costs | None = None,
    threshold: GivenThresholds | None = None,
    gamma: Sequence[float] = (),
    seed: int = 0,
    device: str = "cpu",
    ray: str | None = None,
    out: Folder | None = None,
    progress: Progress | None = None,
    overview: Overview | None = None,
) -> Evaluation:
    """Score a model on the `test` rows, or on all if there are none; or train and test a recipe by a protocol.

    Files that cannot be read are left out, and named in the result's `errors`. `out` gets the report and the tables.

    fps, axes: the frame rate of any skeleton files, and the order of their coordinates, as in `watch`.
    threshold: as in `watch`. The events of timed labels are then also scored at it.
    gamma: also test on the files made lighter (below 1) or darker (above 1) by each of these.
    """
    plan = protocol if isinstance(protocol, Protocol) else Protocol(protocol)
    if recipe and model:
        raise InputError("give either a model to score or a recipe to train, not both")
    if not recipe and (settings or plan not in (Protocol(), Protocol("split"))):
        raise InputError("a trained model is only scored; protocols and settings go with --recipe")
    if not all(0.05 <= each <= 20 for each in gamma):
        raise InputError("gamma: give values from 0.05 to 20")
    gammas = sorted({1.0, *gamma}) if gamma else []
    thresholds = None if threshold is None else thresholds_of(threshold)
    tested = (
        experiment_of(recipe_for(recipe, data), settings, seed, device, progress)
        if recipe
        else load_model(folder_of(model))
    )
    if out:
        check_writable(Path(out), assessment.NAMES)
    with running_on(device), spread_over(ray):
        found = load_dataset(data, classes, progress, overview, testing=True, skeletons=skeleton_options(fps, axes))
        if thresholds:
            labels = sorted({sample.label for sample in found.samples})
            thresholds.check_labels(tested.classes.names if isinstance(tested, Model) else labels)
        notes = list[str]()
        if gammas and (tracks_only := next((each for each in found.samples if not each.has_pixels), None)):
            raise InputError(f"gamma: {tracks_only.file} holds no pictures to show in other light")
        predictions = Predictions(errors=list(found.unreadable))
        if isinstance(tested, Model):
            if found.samples[0].still and not tested.reads_stills:
                raise InputError(f"{model}: this model judges movement, and pictures have none")
            trained_on = read_manifest(folder_of(model)).trained_on
            if trained_on is None:
                notes.append("This model's folder does not record its training clips, so none can be flagged.")
            splits = [_scored(tested, set((trained_on or "").split()), found, predictions, progress or silent, gammas)]
            name = str(model or "the built-in model")
            protocol_name = splits[0].name
        else:
            tested.check(found.samples)
            splits = plan.splits(found.samples, seed)
            predictions.extend(tested.run_splits(splits, found, gammas=gammas))
            name = str(recipe).strip().lower()
            protocol_name = plan.name_for(found.samples)
    if thresholds and not any(video.actions for video in predictions.videos):
        notes.append("The threshold was not used: it applies to events, which need labels with a start and an end.")
    evaluation = evaluation_of(name, protocol_name, splits, predictions, costs or Costs(), notes, thresholds)
    if out:
        assessment.write(evaluation, Path(out))
    if not isinstance(tested, Model):
        tested.finish()
    return evaluation


def _scored(
    model: Model,
    trained_on: set[str],
    data: LabelledData,
    into: Predictions,
    progress: Progress,
    gammas: Sequence[float],
) -> Split:
    """Predict the test rows `into` the predictions, and flag each that the model trained on.

    The training side of the split that is returned is the other rows that it trained on.
    """
    samples = data.samples
    marked = [sample for sample in samples if sample.test]
    seen = [
        sample for sample in samples if marked and not sample.test and sample.digest[:FINGERPRINT_DIGITS] in trained_on
    ]
    split = Split("the test rows" if marked else "all rows", seen, marked or list(samples))
    into.extend(predict(model, split.test, data, split.name, progress, gammas))
    into.rows = [replace(row, trained_on=row.sample.digest[:FINGERPRINT_DIGITS] in trained_on) for row in into.rows]
    return split
