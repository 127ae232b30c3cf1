"""This module holds a still picture, and caches what networks make of it by the file's content."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from wardsight.core.arrays import Pixels
from wardsight.runtime import array_cache
from wardsight.runtime.cluster import run_on_worker
from wardsight.sources.pictures import read_picture
from wardsight.sources.source import Source


@dataclass(frozen=True)
class Reader:
    """A reader computes an array from a picture.

    name: is part of the cache's key, so it must change whenever what `read` gives would.
    """

    name: str
    read: Callable[[Pixels], NDArray[Any]]


class Picture:
    """A picture is decoded only when a reader's result is not at hand.

    load: decodes it.
    key: names its content in the cache. Without one, nothing is cached.
    """

    def __init__(self, load: Callable[[], Pixels], file: Path | None = None, key: str = "") -> None:
        self._load, self.file, self._key = load, file, key
        self._pixels: Pixels | None = None
        self._read: dict[str, NDArray[Any]] = {}

    @staticmethod
    def at(source: Source) -> Picture:
        """Return the picture in a file, without decoding it yet."""
        return Picture(lambda: read_picture(source).pixels, Path(source.location))

    @property
    def pixels(self) -> Pixels:
        """Return it as (height, width, 3) RGB."""
        if self._pixels is None:
            self._pixels = self._load()
        return self._pixels

    def read_by(self, reader: Reader) -> NDArray[Any]:
        """Return a reader's result, which is computed at most once."""
        if reader.name not in self._read:
            self._read[reader.name] = self._cached(reader) if self._key else reader.read(self.pixels)
        return self._read[reader.name]

    def _cached(self, reader: Reader) -> NDArray[Any]:
        name = f"{self._key}.{reader.name}"
        stored = array_cache.recall(name)
        if not stored:
            stored = {"values": run_on_worker(reader.read, self.pixels)}
            array_cache.keep(name, stored)
        return stored["values"]
