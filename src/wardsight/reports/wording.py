"""Figures as pages and commands show them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wardsight.evaluation.comparison import Contender

UNDEFINED = "n/a"
COMPARED = ("Method", "Accuracy", "95% interval", "Behind", "p", "Features", "Training", "Clips a second")


def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.1%}"


def decimal(value: float | None, signed: bool = False) -> str:
    return UNDEFINED if value is None else format(value, "+z.3f" if signed else ".3f")


def between(interval: tuple[float, float] | None, signed: bool = False) -> str:
    """Shares in percent, and signed differences as decimals."""
    if interval is None:
        return UNDEFINED
    return " to ".join(decimal(end, signed) if signed else percent(end) for end in interval)


def compared(contender: "Contender") -> tuple[str, ...]:
    """A cell for each of `COMPARED`."""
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
