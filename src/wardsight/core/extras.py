"""Watching and serving need only the base install. This module asks for an extra before other work that needs one."""

import shlex
import sys
from importlib.util import find_spec

from wardsight.core.errors import InputError

_EVALUATE = ("matplotlib", "sklearn")
_TRAIN = (*_EVALUATE, "torch")
EXTRAS = {
    "evaluate": _EVALUATE,
    "train": _TRAIN,
    "recipes": (*_TRAIN, "optuna", "skimage", "timm", "transformers"),
    "gpu": ("torch",),
    "ray": ("ray",),
}
"""The modules that each extra of `pyproject.toml` brings."""


class MissingExtraError(InputError, ImportError):
    """An extra is not installed. The message ends with the command that installs it."""


def require_extra(extra: str, needed_by: str) -> None:
    """Raise `MissingExtraError` unless an extra is installed. It imports nothing. needed_by: begins the message."""
    if not all(map(find_spec, EXTRAS[extra])):
        # Without `--upgrade`, pip keeps the installed wardsight, wherever it came from, and adds what the extra lists.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"wardsight[{extra}]"])
        raise MissingExtraError(f"{needed_by} needs the {extra} extra, which is not installed. Run: {command}")
