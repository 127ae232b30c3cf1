"""The command and the report show the same tables of the methods that `compare` has ranked."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wardsight.reports.number_format import UNDEFINED, between, percent

if TYPE_CHECKING:
    from wardsight.evaluation.comparison import Contender

COMPARED = ("Method", "Accuracy", "95% interval", "Behind", "p", "Features", "Training", "Clips a second")
COHORT_MARK = "A * marks a cohort that clearly differs from all of that method's rows."


def compared(contender: Contender) -> tuple[str, ...]:
    """Return one method's row, with a cell for each of `COMPARED`."""
    it, speed, p_value = contender.evaluation, contender.clips_per_second, contender.p_value
    return (
        contender.name,
        percent(it.accuracy),
        between(it.interval),
        "best" if p_value is None else f"{contender.behind:.1%}{'' if contender.clear else '~'}",
        "" if p_value is None else f"{p_value:.2g}",
        str(contender.features_kept or ""),
        f"{it.training_seconds or 0:.0f} s",
        UNDEFINED if speed is None else f"{speed:.1f}",
    )


def by_cohort(contenders: Sequence[Contender]) -> list[tuple[str, ...]]:
    """Return a row for each cohort: its name, and then each method's accuracy on it, marked as `COHORT_MARK` says."""
    columns = [
        {f"{it.attribute}: {it.value}": percent(it.figures.accuracy) + "*" * it.reliability_bias.clear for it in own}
        for own in (contender.evaluation.cohorts for contender in contenders)
    ]
    return _side_by_side(columns)


def by_person(contenders: Sequence[Contender]) -> list[tuple[str, ...]]:
    """Return a row for each person: their name, and then each method's accuracy on them."""
    people = [contender.evaluation.by_person for contender in contenders]
    return sorted(_side_by_side([{name: percent(each.accuracy) for name, each in own.items()} for own in people]))


def _side_by_side(columns: Sequence[dict[str, str]]) -> list[tuple[str, ...]]:
    names = dict.fromkeys(name for column in columns for name in column)
    return [(name, *(column.get(name, UNDEFINED) for column in columns)) for name in names]
