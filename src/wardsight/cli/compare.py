"""`wardsight compare` shows several methods side by side."""

from itertools import compress
from typing import Annotated

import typer

from wardsight.cli import learning
from wardsight.cli.console import Device, Json, Ray, messages, plain, print_json, results, table, warn
from wardsight.core.errors import InputError
from wardsight.core.extras import require_extra
from wardsight.reports.comparison_table import COHORT_MARK, COMPARED, by_cohort, compared


def compare(
    data: learning.Data,
    recipes: Annotated[str, typer.Option(metavar="A,B,...", help="The methods.")],
    vary: Annotated[
        str | None, typer.Option(metavar="NAME=A,B,...", help="Try each of these values of one setting.")
    ] = None,
    pairs: learning.Set = None,
    protocol: learning.ProtocolName = None,
    folds: learning.Folds = 4,
    cohort: learning.Cohort = None,
    repeats: learning.Repeats = 5,
    test_share: learning.TestShare = None,
    mix_people: learning.MixPeople = False,
    without_test: learning.WithoutTest = False,
    classes: learning.ClassList = None,
    fps: learning.Fps = None,
    axes: learning.Axes = None,
    seed: learning.Seed = 0,
    device: Device = "cpu",
    ray: Ray = None,
    out: learning.Out = None,
    as_json: Json = False,
) -> None:
    """Train and test methods side by side, on the same splits."""
    require_extra("train", "`wardsight compare`")
    from wardsight.api.compare import compare
    from wardsight.api.inputs import names_in
    from wardsight.evaluation.protocols import Protocol

    setting, _, values = (vary or "").partition("=")
    if vary and not names_in(values):
        raise InputError(f"--vary {vary}: give a setting and its values, as in population=5,20,50")
    plan = Protocol(protocol, folds, cohort, repeats, test_share, mix_people, without_test)
    overview = learning.Overview()
    with learning.stages() as progress:
        contenders = compare(
            data, recipes, settings=learning.settings_of(pairs), vary=(setting, names_in(values)) if vary else None,
            protocol=plan, classes=classes, seed=seed, device=device, ray=ray, out=out, progress=progress,
            overview=overview, fps=fps, axes=axes,
        )  # fmt: skip
    if as_json:
        for contender in contenders:
            print_json(contender.to_json())
    else:
        rows = [compared(each) for each in contenders]
        shown = [name != "Features" for name in COMPARED]  # the report has it, and 80 columns have no room
        results.print(table(list(compress(COMPARED, shown)), [list(compress(row, shown)) for row in rows]))
        results.print("A ~ marks a gap to the best that may be chance.")
        if cohorts := by_cohort(contenders):
            results.print(table(["Cohort", *(each.name for each in contenders)], cohorts))
            results.print(COHORT_MARK)
    for note in dict.fromkeys(note for contender in contenders for note in contender.evaluation.notes):
        warn(note)
    if out:
        messages.print(plain(f"Report: {out / 'report.html'}"))
    overview.exit(list(dict.fromkeys(error for contender in contenders for error in contender.evaluation.errors)))
