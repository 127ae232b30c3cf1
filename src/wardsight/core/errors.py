"""Users are meant to see these errors. Each message is one line that names the thing and the cause."""

import traceback
from collections.abc import Sequence
from pathlib import Path


class WardsightError(Exception):
    """A WardsightError is a failure whose message is fit to show as it stands. Commands exit with status 1."""


class InputError(WardsightError):
    """An InputError means that the user's input or options are wrong. Commands exit with status 2."""


def listed(names: Sequence[str], most: int = 20) -> str:
    """Join names for a message that should stay one readable line. Those after the first `most` are only counted."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def describe_failure(error: BaseException) -> str:
    """Return the kind and the place of an unexpected error. Its message is left out, since it might hold an address."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"failed with {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
