"""This module keeps small crops of each person, and encodes them only when a model asks."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import Frame
from wardsight.core.window import Sighting
from wardsight.runtime.engine import Network

Ticks = tuple[int, ...]
Encodings = dict[str, Floats]
"""These are encoded crops, by `key_of`. They are in half precision, so a cached one equals a fresh one."""


@dataclass(frozen=True)
class CropEncoder:
    """A crop encoder cuts crops of a person and turns them into vectors, which can be cached by its name.

    name: must change whenever the encodings would.
    cut: gives a person's crop in one frame.
    encode: gives one row for each group of crops.
    every: one tick in this many keeps its crop.
    networks: those that `encode` runs.
    """

    name: str
    cut: Callable[[Frame, Sighting], Pixels]
    encode: Callable[[Sequence[Sequence[Pixels]]], Floats]
    every: int = 1
    networks: tuple[Network, ...] = ()

    def keeps(self, tick: int, previous: int) -> bool:
        """Tell whether a sighting is the first of its group of `every` ticks."""
        return tick // self.every > previous // self.every

    def kept(self, sighted: Sequence[int]) -> list[int]:
        """Return those of a person's rising ticks that keep a crop."""
        return [tick for tick, previous in zip(sighted, [-1, *sighted], strict=False) if self.keeps(tick, previous)]


def key_of(person: int, ticks: Ticks) -> str:
    """Return the key of one person's group of crops in `Encodings`."""
    which = ticks[0] if len(ticks) == 1 else hashlib.sha256(np.array(ticks, np.int64).tobytes()).hexdigest()[:16]
    return f"{person}-{which}"


class NotEncodedError(Exception):
    """An encoding was asked for that the cache lacks, while no pictures are being decoded."""


class CropBuffer:
    """This buffer holds one person's recent crops.

    cached: encodings to use and to add to, when a recording is read from the feature cache.
    """

    def __init__(self, encoder: CropEncoder | None, person: int, cached: Encodings | None = None) -> None:
        self._encoder, self._person, self._cached = encoder, person, cached
        self._crops: dict[int, Pixels | None] = {}
        self._fresh: dict[Ticks, Floats] = {}
        self._last = -1

    @property
    def ticks(self) -> list[int]:
        """Return the ticks that kept a crop. There are none on saved tracks."""
        return list(self._crops)

    def see(self, frame: Frame | None, seen: Sighting) -> None:
        """Take the next sighting, and keep its crop if one is due. Without a frame, only the cache can encode it."""
        if self._encoder and (frame or self._cached is not None) and self._encoder.keeps(seen.tick, self._last):
            self._crops[seen.tick] = self._encoder.cut(frame, seen) if frame else None
        self._last = seen.tick

    def forget(self, before: int) -> None:
        """Drop the crops and encodings from before a tick."""
        self._crops = {tick: crop for tick, crop in self._crops.items() if tick >= before}
        self._fresh = {group: row for group, row in self._fresh.items() if group[0] >= before}

    def of(self, groups: Sequence[Ticks]) -> Floats:
        """Return one row for each group of kept ticks, and encode only the groups that are new."""
        assert self._encoder
        cached = {} if self._cached is None else self._cached
        keys = {group: key_of(self._person, group) for group in groups}
        if missing := [group for group, key in keys.items() if group not in self._fresh and key not in cached]:
            crops = [[self._crop(tick) for tick in group] for group in missing]
            for group, row in zip(missing, self._encoder.encode(crops).astype(np.float16), strict=True):
                self._fresh[group] = cached[keys[group]] = row
        rows = [self._fresh[group] if group in self._fresh else cached[keys[group]] for group in groups]
        return np.array(rows, np.float32)

    def _crop(self, tick: int) -> Pixels:
        if (crop := self._crops[tick]) is None:
            raise NotEncodedError
        return crop
