"""Users are meant to see these errors. Each message is one line that names the thing and the cause."""

from collections.abc import Sequence


class WardsightError(Exception):
    """A WardsightError is a failure whose message is fit to show as it stands. Commands exit with status 1."""


class InputError(WardsightError):
    """An InputError means that the user's input or options are wrong. Commands exit with status 2."""


def listed(names: Sequence[str], most: int = 20) -> str:
    """Join names for a message that should stay one readable line. Those after the first `most` are only counted."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
