"""The command and the report show one table of the methods that `compare` has ranked."""

from typing import TYPE_CHECKING

from wardsight.reports.number_format import UNDEFINED, between, percent

if TYPE_CHECKING:
    from wardsight.evaluation.comparison import Contender

COMPARED = ("Method", "Accuracy", "95% interval", "Behind", "p", "Features", "Training", "Clips a second")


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
