"""`wardsight evaluate` measures a model or a recipe, and shows the figures as tables."""

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from wardsight.cli import learning
from wardsight.cli.console import (
    Device,
    Json,
    ModelFolder,
    Ray,
    messages,
    parse_numbers,
    plain,
    print_json,
    results,
    table,
    warn,
)
from wardsight.cli.thresholds import Threshold
from wardsight.core.extras import require_extra
from wardsight.reports.number_format import between, decimal, percent

if TYPE_CHECKING:
    from wardsight.evaluation.by_person import PersonFigures
    from wardsight.evaluation.cohorts import Change, Cohort
    from wardsight.evaluation.evaluation import Evaluation
    from wardsight.evaluation.metrics import Figures

MAX_PEOPLE_SHOWN = 20


def evaluate(
    data: learning.Data,
    model: ModelFolder = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="Train this method, by the protocol.")] = None,
    pairs: learning.Set = None,
    protocol: learning.ProtocolName = None,
    folds: learning.Folds = 4,
    cohort: learning.Cohort = None,
    repeats: learning.Repeats = 5,
    test_share: learning.TestShare = None,
    mix_people: learning.MixPeople = False,
    without_test: learning.WithoutTest = False,
    miss_cost: Annotated[float, typer.Option(help="What a missed action costs.")] = 1,
    false_alarm_cost: Annotated[float, typer.Option(help="What a false one costs.")] = 1,
    threshold: Threshold = None,
    gamma: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Also test in other light, such as 0.5,2.")
    ] = None,
    classes: learning.ClassList = None,
    fps: learning.Fps = None,
    axes: learning.Axes = None,
    seed: learning.Seed = 0,
    device: Device = "cpu",
    ray: Ray = None,
    out: learning.Out = None,
    as_json: Json = False,
) -> None:
    """Measure how far to trust a model or a recipe: accuracy, calibration, cohorts and risk."""
    require_extra("evaluate", "`wardsight evaluate`")
    from wardsight.api.evaluate import evaluate
    from wardsight.evaluation.protocols import Protocol
    from wardsight.evaluation.risk import Costs

    plan = Protocol(protocol, folds, cohort, repeats, test_share, mix_people, without_test)
    overview = learning.Overview()
    with learning.stages() as progress:
        evaluation = evaluate(
            data, model=model, recipe=recipe, settings=learning.settings_of(pairs), protocol=plan, classes=classes,
            costs=Costs(miss_cost, false_alarm_cost), seed=seed, device=device, ray=ray, out=out, progress=progress,
            gamma=parse_numbers(gamma, "--gamma") if gamma else (), overview=overview, threshold=threshold or None,
            fps=fps, axes=axes,
        )  # fmt: skip
    if as_json:
        print_json(evaluation.to_json())
    else:
        _show(evaluation)
    for note in evaluation.notes:
        warn(note)
    if out:
        messages.print(plain(f"Report: {out / 'report.html'}"))
    overview.exit(evaluation.errors)


def _show(evaluation: Evaluation) -> None:
    _show_classes(evaluation)
    _show_accuracies("Part", evaluation.parts)
    _show_accuracies("Gamma", evaluation.by_gamma)
    if len(evaluation.by_split) > 1:
        _show_accuracies("Tested on", evaluation.by_split)
    if len(people := evaluation.by_person) > 1 and people.keys() != evaluation.by_split.keys():
        heading = "Person" if len(people) <= MAX_PEOPLE_SHOWN else f"Least accurate of {len(people)} people"
        _show_accuracies(heading, dict(islice(people.items(), MAX_PEOPLE_SHOWN)))
    if evaluation.cohorts:
        _show_cohorts(evaluation.cohorts)
    if events := evaluation.events:
        for name, point in events.described:
            results.print(
                f"Events from {point.option} ({name}): recall {percent(point.recall)}, precision "
                f"{percent(point.precision)}, {point.false_alarms_per_hour:.1f} false alarms an hour."
            )
    results.print(
        f"Accuracy {percent(evaluation.accuracy)} ({between(evaluation.interval)}) on {evaluation.n} "
        f"{evaluation.unit}s; chance is {percent(evaluation.chance)}.\n"
        f"Balanced accuracy {percent(evaluation.balanced_accuracy)} ({between(evaluation.balanced_interval)}), mAP "
        f"{decimal(evaluation.mean_average_precision)}, calibration error {decimal(evaluation.calibration_error)}, "
        f"risk {decimal(evaluation.risk)}."
    )
    if evaluation.forced_accuracy not in (None, evaluation.accuracy):
        results.print(f"If the model may not answer other, its accuracy is {percent(evaluation.forced_accuracy)}.")


def _show_classes(evaluation: Evaluation) -> None:
    rows = []
    for name, figures in evaluation.classes.items():
        shares = map(percent, (figures.sensitivity, figures.specificity, figures.precision))
        rows.append((name, str(figures.n), *shares, decimal(figures.f1), decimal(figures.auc)))
    results.print(table(("Class", "Rows", "Sensitivity", "Specificity", "Precision", "F1", "AUC"), rows))


def _show_accuracies(heading: str, by_name: Mapping[str, Figures | PersonFigures]) -> None:
    rows = [(name, str(each.n), percent(each.accuracy), between(each.interval)) for name, each in by_name.items()]
    if rows:
        results.print(table((heading, "Rows", "Accuracy", "95% interval"), rows))


def _show_cohorts(cohorts: list[Cohort]) -> None:
    rows = []
    for cohort in cohorts:
        name = f"{cohort.attribute}: {cohort.value}"
        changes = map(_change, (cohort.risk_bias, cohort.reliability_bias, cohort.trust_change))
        rows.append((name, str(cohort.figures.n), percent(cohort.figures.accuracy), decimal(cohort.risk), *changes))
    results.print(table(("Cohort", "Rows", "Accuracy", "Risk", "Risk bias", "Reliability bias", "Trust"), rows))
    results.print("Positive is better. A ~ marks a change whose interval includes zero.\n")


def _change(change: Change) -> str:
    return decimal(change.value, signed=True) + (" " if change.clear else "~")
