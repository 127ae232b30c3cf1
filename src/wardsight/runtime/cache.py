"""The cache folder holds downloaded weights, converted networks and training features.

What is made from the weights is kept in sealed folders. A sealed folder lists a checksum of each of its files, and is
used only while they all match. The checksum is XXH3, which finds damage at the speed of memory. It is no defence
against someone who can write to the cache.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import xxhash
from filelock import FileLock
from platformdirs import user_cache_path

from wardsight.core.files import atomic_write

log = logging.getLogger(__name__)

CHECKSUMS = "checksums.json"
_BLOCK_BYTES = 1 << 18  # small enough to stay in the processor's cache between reading and hashing


def cache_folder() -> Path:
    """Return the folder that `WARDSIGHT_CACHE` names, or else the user's cache folder."""
    return Path(os.environ.get("WARDSIGHT_CACHE") or user_cache_path("wardsight"))


def digest_of(*parts: object) -> str:
    """Return eight characters for a cache key, from names and settings whose `repr` is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def is_intact(folder: Path) -> bool:
    """Tell whether a sealed folder exists, and holds exactly the files that it was sealed with."""
    try:
        return bool(json.loads((folder / CHECKSUMS).read_bytes()) == _checksums(folder))
    except OSError, ValueError:
        return False


def ensure_sealed(folder: Path, write: Callable[[Path], object]) -> Path:
    """Return an intact sealed folder, after making it if it is missing or damaged.

    `write` fills the empty folder that it is given. An intact folder is only read, so the cache may be read-only;
    otherwise such a cache raises `OSError`. Interrupted and parallel runs are safe.
    """
    if is_intact(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _lock(folder):
        if is_intact(folder):  # another process made it while this one waited
            return folder
        if folder.exists():
            log.warning("%s is damaged, so it is being made again", folder)
            shutil.rmtree(folder)
        with atomic_write(folder) as scratch:
            scratch.mkdir()
            write(scratch)
            (scratch / CHECKSUMS).write_text(json.dumps(_checksums(scratch)))
    return folder


def remove_if_damaged(folder: Path) -> None:
    """Remove a sealed folder, unless another process has mended it."""
    with _lock(folder):
        if folder.exists() and not is_intact(folder):
            shutil.rmtree(folder)


def _lock(folder: Path) -> FileLock:
    return FileLock(f"{folder}.lock")


def _checksums(folder: Path) -> dict[str, str]:
    # Copying a cache by hand can add hidden files, such as macOS's `.DS_Store`.
    files = [path for path in folder.iterdir() if path.name != CHECKSUMS and not path.name.startswith(".")]
    return {path.name: _checksum(path) for path in files}


def _checksum(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()
