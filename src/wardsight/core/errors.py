"""The errors that users are meant to see. Each message is one line that names the thing and the cause."""

from collections.abc import Sequence


class WardsightError(Exception):
    """A failure with a message fit to show as it stands. Commands exit with status 1."""


class InputError(WardsightError):
    """The user's input or options are wrong. Commands exit with status 2."""


def listed(names: Sequence[str], most: int = 20) -> str:
    """For a message that should stay one readable line."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
