"""The folder that holds downloaded weights, converted networks and training features."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from wardsight.core.files import whole_file


def cache_folder() -> Path:
    return Path(os.environ.get("WARDSIGHT_CACHE") or user_cache_path("wardsight"))


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """Return `path`, after `make` has written it if it is missing. Safe under interruption and parallel runs."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                with whole_file(path) as scratch:
                    make(scratch)
    return path
