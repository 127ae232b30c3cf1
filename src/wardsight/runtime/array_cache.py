"""The feature cache keeps named sets of arrays on disk, and drops the least recently used when it is full.

It takes no locks. An entry appears whole or not at all, and one that is missing or fails its checksum is made again,
so interrupted and parallel runs can at worst repeat some work.
"""

import errno
import math
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash
from numpy.typing import NDArray

from wardsight.core.arrays import Tensors
from wardsight.core.errors import InputError
from wardsight.core.files import atomic_write
from wardsight.runtime.cache import cache_folder

VERSION = 5
"""Raise this when a change to the code of frames, views, tracking or crops outdates cached features. New weights and
settings need no such step, since they are part of each entry's name."""
GIGABYTES = 10
"""The cache's limit, unless `WARDSIGHT_CACHE_GB` sets another."""
HEADROOM = 0.1
"""The share of the limit that each trimming frees, and that may be written before the next."""

_CHECKSUM = "__checksum__"
_trimming = threading.Lock()
_room: dict[tuple[Path, float], float] = {}
"""The bytes that may still be written, by folder and limit."""


def holds(name: str) -> bool:
    """Tell whether there is an entry of this name, without reading it."""
    return _path(name).exists()


def recall(name: str) -> Tensors | None:
    """Return an entry's arrays, or None if it is missing or damaged."""
    path = _path(name)
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
    except FileNotFoundError, safetensors.SafetensorError:
        return None
    if not np.array_equal(arrays.pop(_CHECKSUM, np.zeros(0)), _checksum(arrays)):
        return None
    with suppress(OSError):  # another run has just removed it, or it is another user's
        os.utime(path)
    return arrays


def keep(name: str, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Store an entry, unless it is larger than the whole cache or the cache is read-only."""
    contiguous = {key: np.asarray(values, order="C") for key, values in arrays.items()}
    try:
        _write(_path(name), safetensors.numpy.save(contiguous | {_CHECKSUM: _checksum(contiguous)}))
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.uint8]:
    digest = xxhash.xxh3_128()
    for key, values in sorted(arrays.items()):
        digest.update(f"{key} {values.dtype} {values.shape}".encode())
        digest.update(values.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _write(path: Path, content: bytes) -> None:
    limit = _limit()
    if len(content) > limit:
        return
    with _trimming:
        folder = path.parents[1]
        if _room.get((folder, limit), 0) < len(content):
            used = _trim(folder, min(limit * (1 - HEADROOM), limit - len(content)))
            # Other runs may be writing too, so this one does not count on all the room that is left.
            _room[folder, limit] = min(limit - used, max(limit * HEADROOM, len(content)))
        _room[folder, limit] -= len(content)
    with suppress(FileNotFoundError), atomic_write(path) as scratch:  # another run's trimming may take the scratch file
        scratch.write_bytes(content)


def drop(prefix: str) -> None:
    """Remove every entry whose name begins with a prefix."""
    for path in _path(prefix).parent.glob(f"{prefix}*"):
        path.unlink(missing_ok=True)


def _path(name: str) -> Path:
    return cache_folder() / "features" / str(VERSION) / f"{name}.safetensors"


def _limit() -> float:
    text = os.environ.get("WARDSIGHT_CACHE_GB") or str(GIGABYTES)
    with suppress(ValueError):
        if 0 <= (gigabytes := float(text.replace(",", "."))) < math.inf:
            return gigabytes * 1e9
    raise InputError(f"WARDSIGHT_CACHE_GB: {text!r} is not a number of gigabytes")


def _trim(folder: Path, size: float) -> int:
    """Remove the least recently used files, of any version, down to `size` bytes, and return the bytes left."""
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
