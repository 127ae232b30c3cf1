"""`wardsight evaluate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from wardsight.cli import learning
from wardsight.cli.console import (
    Device,
    Json,
    ModelFolder,
    Ray,
    messages,
    numbers_in,
    plain,
    print_json,
    results,
    table,
    warn,
)
from wardsight.reports.wording import between, decimal, percent

if TYPE_CHECKING:
    from wardsight.evaluation.cohorts import Change
    from wardsight.evaluation.evaluation import Evaluation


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
    gamma: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Also test in other light, such as 0.5,2.")
    ] = None,
    classes: learning.ClassList = None,
    seed: learning.Seed = 0,
    device: Device = "cpu",
    ray: Ray = None,
    out: learning.Out = None,
    as_json: Json = False,
) -> None:
    """Measure how far to trust a model or a recipe: accuracy, calibration, cohorts and risk."""
    from wardsight.api.evaluate import evaluate
    from wardsight.evaluation.protocols import Protocol
    from wardsight.evaluation.risk import Costs

    plan, overview = (
        Protocol(protocol, folds, cohort, repeats, test_share, mix_people, without_test),
        learning.Overview(),
    )
    with learning.stages() as progress:
        evaluation = evaluate(
            data, model=model, recipe=recipe, settings=learning.settings_of(pairs), protocol=plan, classes=classes,
            costs=Costs(miss_cost, false_alarm_cost), seed=seed, device=device, ray=ray, out=out, progress=progress,
            gamma=numbers_in(gamma, "--gamma") if gamma else (), overview=overview,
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


def _show(it: "Evaluation") -> None:
    classes = [
        (
            name,
            str(each.n),
            *map(percent, (each.sensitivity, each.specificity, each.precision)),
            decimal(each.f1),
            decimal(each.auc),
        )
        for name, each in it.classes.items()
    ]
    results.print(table(("Class", "Rows", "Sensitivity", "Specificity", "Precision", "F1", "AUC"), classes))
    for heading, group in (
        ("Part", it.parts),
        ("Gamma", it.by_gamma),
        ("Tested on", it.by_split if len(it.by_split) > 1 else {}),
    ):
        if rows := [
            (name, str(each.n), percent(each.accuracy), between(each.interval)) for name, each in group.items()
        ]:
            results.print(table((heading, "Rows", "Accuracy", "95% interval"), rows))
    if it.cohorts:
        cohorts = [
            (
                f"{c.attribute}: {c.value}",
                str(c.figures.n),
                percent(c.figures.accuracy),
                decimal(c.risk),
                *map(_change, (c.risk_bias, c.reliability_bias, c.trust_change)),
            )
            for c in it.cohorts
        ]
        results.print(table(("Cohort", "Rows", "Accuracy", "Risk", "Risk bias", "Reliability bias", "Trust"), cohorts))
        results.print("Positive is better. A ~ marks a change whose interval includes zero.\n")
    for name, point in (("the default", it.events.usual), ("least risk", it.events.best)) if it.events else ():
        results.print(
            f"Events from {point.threshold} ({name}): recall {percent(point.recall)}, precision "
            f"{percent(point.precision)}, {point.false_alarms_per_hour:.1f} false alarms an hour."
        )
    results.print(
        f"Accuracy {percent(it.accuracy)} ({between(it.interval)}) on {it.n} {it.unit}s; "
        f"chance is {percent(it.chance)}.\n"
        f"Balanced accuracy {percent(it.balanced_accuracy)} ({between(it.balanced_interval)}), mAP "
        f"{decimal(it.mean_average_precision)}, calibration error {decimal(it.calibration_error)}, "
        f"risk {decimal(it.risk)}."
    )
    if it.forced_accuracy not in (None, it.accuracy):
        results.print(f"If the model may not answer other, its accuracy is {percent(it.forced_accuracy)}.")


def _change(change: "Change") -> str:
    return decimal(change.value, signed=True) + (" " if change.clear else "~")
