"""An evaluation is everything that `evaluate` reports, worked out from the predictions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np

from wardsight.actions.thresholds import Thresholds
from wardsight.core.bayes import BayesianNetwork
from wardsight.core.errors import InputError, listed
from wardsight.evaluation import metrics
from wardsight.evaluation.bootstrap import Interval
from wardsight.evaluation.by_person import PersonFigures, figures_by_person
from wardsight.evaluation.causal import Influence, causal_network, influences
from wardsight.evaluation.cohorts import Cohort, attributes_of, cohorts_of, risk_of
from wardsight.evaluation.events import EventFigures, event_figures
from wardsight.evaluation.metrics import Bin, ClassFigures, Figures, Outcomes, figures_of, finite_or_none
from wardsight.evaluation.predictions import Prediction, Predictions
from wardsight.evaluation.protocols import Split
from wardsight.evaluation.risk import Costs
from wardsight.training.datasets.inspection import on_both_sides
from wardsight.training.datasets.samples import noun_for

FEW_PEOPLE = 8


@dataclass(frozen=True)
class Evaluation:
    """An evaluation holds the figures of one model or recipe on the test rows.

    n: test rows, counted once for each split that tests them. people: the draws behind the intervals.
    chance: the accuracy of always answering the commonest class.
    forced_accuracy: were the answer `other` not allowed, as in the papers. None if some test rows are `other`.
    precision to mean_average_precision: means over the classes, each against the rest.
    training_seconds, facts: of a recipe's fits, as means over the splits. The facts are those of `model.json`.
    leaky: someone or something tested was also trained on. notes: what to know before trusting the figures.
    by_split, parts: the figures of each split, and of each of the model's heads, streams or members.
    by_person: those of each subject, the least accurate first.
    by_gamma: the figures in other light, if asked for. unit: `clip` or `picture`.
    events: for timed labels. errors: a line for each file that could not be read.
    """

    model: str
    protocol: str
    n: int
    unit: str
    people: int
    accuracy: float
    interval: Interval
    balanced_accuracy: float
    balanced_interval: Interval
    chance: float
    forced_accuracy: float | None
    precision: float
    sensitivity: float
    specificity: float | None
    f1: float
    auc: float | None
    mean_average_precision: float
    calibration_error: float
    costs: Costs
    risk: float | None
    training_seconds: float | None
    facts: dict[str, float]
    leaky: bool
    notes: list[str]
    errors: list[str]
    classes: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]
    reliability: list[Bin]
    by_split: dict[str, Figures]
    by_person: dict[str, PersonFigures]
    parts: dict[str, Figures]
    by_gamma: dict[str, Figures]
    cohorts: list[Cohort]
    influences: list[Influence]
    events: EventFigures | None
    network: BayesianNetwork = field(repr=False, compare=False)
    predictions: list[Prediction] = field(repr=False)
    splits: list[Split] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Return all but the network, the predictions and the splits, in JSON's types."""
        return {each.name: to_json_types(getattr(self, each.name)) for each in fields(self) if each.repr}


def to_json_types(value: Any) -> Any:
    """Convert dataclasses and tuples to dicts and lists, and round floats to six places."""
    if is_dataclass(value) and not isinstance(value, type):
        return to_json_types(asdict(value))
    if isinstance(value, dict):
        return {key: to_json_types(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_types(each) for each in value]
    return round(value, 6) if isinstance(value, float) else value


def evaluation_of(
    model: str,
    protocol: str,
    splits: Sequence[Split],
    predictions: Predictions,
    costs: Costs,
    notes: Sequence[str] = (),
    thresholds: Thresholds | None = None,
) -> Evaluation:
    """Compute every figure. `model` and `protocol` are names for the report. Raises `InputError` without rows."""
    if not (rows := predictions.rows):
        raise InputError("\n".join([*predictions.errors, "no test row could be read"]))
    outcomes = Outcomes(rows)
    facts = predictions.facts
    overall = figures_of(outcomes)
    classes = metrics.by_class(outcomes)
    bins = metrics.reliability(outcomes)
    attributes, remarks = attributes_of([row.sample for row in rows])
    network = causal_network(attributes, outcomes.labels > 0, outcomes.labels == outcomes.truths)
    areas = [each.auc for each in classes.values() if each.auc is not None]
    leaks = _leaks(splits, rows)
    names = np.array([row.split for row in rows])
    forced = outcomes.scores[:, 1:].argmax(1) + 1
    parts = {name: outcomes.indices([row.parts.get(name, row.label) for row in rows]) for name in rows[0].parts}
    relit = {gamma: outcomes.indices([row.relit[gamma] for row in rows]) for gamma in rows[0].relit}
    if predictions.videos and not any(video.seconds for video in predictions.videos):
        notes = [*notes, "None of the labelled time could be watched, so events and false alarms are not measured."]
    return Evaluation(
        model=model,
        protocol=protocol,
        n=overall.n,
        unit=noun_for(row.sample for row in rows),
        people=outcomes.bootstrap.count,
        accuracy=overall.accuracy,
        interval=overall.interval,
        balanced_accuracy=overall.sensitivity,
        balanced_interval=metrics.balanced_interval(outcomes),
        chance=max(each.n for each in classes.values()) / overall.n,
        forced_accuracy=float(np.mean(forced == outcomes.truths)) if outcomes.truths.all() else None,
        precision=overall.precision,
        sensitivity=overall.sensitivity,
        specificity=overall.specificity,
        f1=overall.f1,
        auc=float(np.mean(areas)) if areas else None,
        mean_average_precision=float(np.mean([each.average_precision for each in classes.values()])),
        calibration_error=metrics.calibration_error(bins),
        costs=costs,
        risk=finite_or_none(risk_of(outcomes.rates(), costs)[0]),
        training_seconds=float(np.mean(predictions.seconds)) if predictions.seconds else None,
        facts={name: float(np.mean([each[name] for each in facts])) for name in (facts[0] if facts else ())},
        leaky=bool(leaks),
        notes=[*leaks, *notes, *_cautions(outcomes, remarks)],
        errors=predictions.errors,
        classes=classes,
        confusion=metrics.confusion(outcomes),
        reliability=bins,
        by_split={split.name: figures_of(outcomes, names == split.name) for split in splits if split.name in names},
        by_person=figures_by_person(rows),
        parts={name: figures_of(outcomes, labels=labels) for name, labels in parts.items()},
        by_gamma={f"{gamma:g}": figures_of(outcomes, labels=labels) for gamma, labels in relit.items()},
        cohorts=cohorts_of(outcomes, attributes, costs),
        influences=influences(network),
        events=event_figures(predictions.videos, costs, thresholds),
        network=network,
        predictions=rows,
        splits=list(splits),
    )


def _leaks(splits: Sequence[Split], rows: Sequence[Prediction]) -> list[str]:
    leaks = []
    if shared := sorted({name for split in splits for name in on_both_sides(split.train, split.test)}):
        leaks.append(f"This protocol is leaky: {listed(shared)} lie on both sides, so new people may fare worse.")
    if seen := list(dict.fromkeys(row.sample.file for row in rows if row.trained_on)):
        named = listed([f"{file.parent.name}/{file.name}" for file in seen], 5)
        leaks.append(f"The model trained on {len(seen)} of these files, which flatters it: {named}.")
    return leaks


def _cautions(outcomes: Outcomes, remarks: Sequence[str]) -> list[str]:
    rows = outcomes.rows
    people = outcomes.bootstrap.count
    notes = []
    if len(unnamed := [row.sample.file.name for row in rows if not row.sample.subject]) == len(rows):
        notes.append("No subject column tells who is in each file, so the figures may be optimistic for new people.")
    elif unnamed:
        notes.append(f"These have no subject, so their people may lie on both sides: {listed(unnamed, 5)}.")
    elif people < FEW_PEOPLE:
        notes.append(f"The intervals rest on {people} {'person' if people == 1 else 'people'}, and are rough.")
    if unknown := sorted({row.sample.label for row in rows if row.sample.label not in row.scores}):
        notes.append(f"The model has no class named {listed(unknown)}; those rows count as errors.")
    if remarks:
        notes.append(f"Not used as cohorts, since they have too many values: {listed(remarks)}.")
    return notes
