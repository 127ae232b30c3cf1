"""The feature cache: named sets of arrays on disk, of which the least recently used go when it is full.

It takes no locks. An entry appears whole or not at all, and one that is missing or damaged is simply made again, so
interrupted and parallel runs can at worst repeat some work.
"""

import math
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from wardsight.core.arrays import Tensors
from wardsight.core.errors import InputError
from wardsight.core.files import whole_file
from wardsight.runtime.cache import cache_folder

EXTRACTOR = 3
"""Raise this when a change to frames, views, tracking or crops outdates cached features."""
GIGABYTES = 10
HEADROOM = 0.1
"""The share of the limit that each trimming frees, and that may be written before the next."""

_trimming = threading.Lock()
_room: dict[tuple[Path, float], float] = {}
"""The bytes that may still be written, by folder and limit."""


def holds(name: str) -> bool:
    return _path(name).exists()


def recall(name: str) -> Tensors | None:
    path = _path(name)
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, safetensors.SafetensorError):
        return None
    with suppress(OSError):  # another run has just removed it, or it is another user's
        os.utime(path)
    return arrays


def keep(name: str, arrays: Mapping[str, NDArray[Any]]) -> None:
    content = safetensors.numpy.save({key: np.asarray(values, order="C") for key, values in arrays.items()})
    path, limit = _path(name), _limit()
    if len(content) > limit:
        return
    with _trimming:
        place = path.parents[1], limit
        if _room.get(place, 0) < len(content):
            _room[place] = limit - _trim(place[0], min(limit * (1 - HEADROOM), limit - len(content)))
            _room[place] = min(_room[place], max(limit * HEADROOM, len(content)))  # other runs may be writing too
        _room[place] -= len(content)
    with suppress(FileNotFoundError), whole_file(path) as scratch:  # another run's trimming may take the scratch file
        scratch.write_bytes(content)


def drop(prefix: str) -> None:
    """Remove every entry whose name begins so."""
    for path in _path(prefix).parent.glob(f"{prefix}*"):
        path.unlink(missing_ok=True)


def _path(name: str) -> Path:
    return cache_folder() / "features" / str(EXTRACTOR) / f"{name}.safetensors"


def _limit() -> float:
    text = os.environ.get("WARDSIGHT_CACHE_GB") or str(GIGABYTES)
    with suppress(ValueError):
        if 0 <= (gigabytes := float(text.replace(",", "."))) < math.inf:
            return gigabytes * 1e9
    raise InputError(f"WARDSIGHT_CACHE_GB: {text!r} is not a number of gigabytes")


def _trim(folder: Path, size: float) -> int:
    """Remove the least recently used files, of any extractor, down to `size` bytes. Returns the bytes left."""
    files = []
    for path in folder.glob("*/*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            files.append((status.st_mtime_ns, status.st_size, path))
    total = sum(length for _, length, _ in files)
    for _, length, path in sorted(files):
        if total <= size:
            break
        path.unlink(missing_ok=True)
        total -= length
    return total
