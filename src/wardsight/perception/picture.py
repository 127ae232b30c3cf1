"""A still picture, and what networks make of it, which is worked out once and cached by the file's content."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from wardsight.core.arrays import Pixels
from wardsight.runtime import array_cache
from wardsight.runtime.cluster import somewhere
from wardsight.sources.pictures import read_picture
from wardsight.sources.source import Source


@dataclass(frozen=True)
class Reader:
    """name: must change whenever what `read` gives would."""

    name: str
    read: Callable[[Pixels], NDArray[Any]]


class Picture:
    """It is decoded only when a reader's result is not at hand. Without a `key`, nothing is cached."""

    def __init__(self, load: Callable[[], Pixels], file: Path | None = None, key: str = "") -> None:
        self._load, self.file, self._key = load, file, key
        self._pixels: Pixels | None = None
        self._read: dict[str, NDArray[Any]] = {}

    @staticmethod
    def at(source: Source) -> "Picture":
        return Picture(lambda: read_picture(source).pixels, Path(source.location))

    @property
    def pixels(self) -> Pixels:
        if self._pixels is None:
            self._pixels = self._load()
        return self._pixels

    def read_by(self, reader: Reader) -> NDArray[Any]:
        if reader.name not in self._read:
            self._read[reader.name] = self._cached(reader) if self._key else reader.read(self.pixels)
        return self._read[reader.name]

    def _cached(self, reader: Reader) -> NDArray[Any]:
        if not (stored := array_cache.recall(name := f"{self._key}.{reader.name}")):
            array_cache.keep(name, stored := {"values": somewhere(reader.read, self.pixels)})
        return stored["values"]
