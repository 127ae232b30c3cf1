"""These functions format numbers as reports and commands show them. None is shown as `n/a`."""

UNDEFINED = "n/a"


def percent(share: float | None) -> str:
    """Format a share from 0 to 1 as a percentage with one decimal."""
    return UNDEFINED if share is None else f"{share:.1%}"


def decimal(value: float | None, signed: bool = False) -> str:
    """Format a number with three decimals and, if `signed`, with its sign."""
    return UNDEFINED if value is None else format(value, "+z.3f" if signed else ".3f")


def between(interval: tuple[float, float] | None, signed: bool = False) -> str:
    """Format an interval as "low to high": shares as percentages, or `signed` differences as decimals."""
    if interval is None:
        return UNDEFINED
    return " to ".join(decimal(end, signed) if signed else percent(end) for end in interval)
