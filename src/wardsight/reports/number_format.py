"""Figures as pages and commands show them."""

UNDEFINED = "n/a"


def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.1%}"


def decimal(value: float | None, signed: bool = False) -> str:
    return UNDEFINED if value is None else format(value, "+z.3f" if signed else ".3f")


def between(interval: tuple[float, float] | None, signed: bool = False) -> str:
    """Shares in percent, and signed differences as decimals."""
    if interval is None:
        return UNDEFINED
    return " to ".join(decimal(end, signed) if signed else percent(end) for end in interval)
