"""What a model takes from the pictures of a person: small crops, encoded only when it asks."""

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
"""By `key_of`. They are in half precision, so a cached one equals a fresh one."""


@dataclass(frozen=True)
class CropEncoder:
    """Nothing in a lens is learnt from the user's labels, so what it gives can be cached.

    name: must change whenever the encodings would.
    encode: gives one row for each group of crops. every: one tick in this many keeps its crop.
    """

    name: str
    cut: Callable[[Frame, Sighting], Pixels]
    encode: Callable[[Sequence[Sequence[Pixels]]], Floats]
    every: int = 1
    networks: tuple[Network, ...] = ()

    def keeps(self, tick: int, previous: int) -> bool:
        """Whether a sighting is the first of its group of `every` ticks."""
        return tick // self.every > previous // self.every

    def kept(self, sighted: Sequence[int]) -> list[int]:
        return [tick for tick, previous in zip(sighted, [-1, *sighted], strict=False) if self.keeps(tick, previous)]


def key_of(person: int, ticks: Ticks) -> str:
    which = ticks[0] if len(ticks) == 1 else hashlib.sha256(np.array(ticks, np.int64).tobytes()).hexdigest()[:16]
    return f"{person}-{which}"


class NotEncodedError(Exception):
    """An encoding was asked for that the cache lacks, while no pictures are being decoded."""


class CropBuffer:
    """One person's recent crops. cached: encodings to use and to add to, when a recording is read from the cache."""

    def __init__(self, lens: CropEncoder | None, person: int, cached: Encodings | None = None) -> None:
        self._lens, self._person, self._cached = lens, person, cached
        self._crops: dict[int, Pixels | None] = {}
        self._fresh: dict[Ticks, Floats] = {}
        self._last = -1

    @property
    def ticks(self) -> list[int]:
        """Those that kept a crop. There are none on saved tracks."""
        return list(self._crops)

    def see(self, frame: Frame | None, seen: Sighting) -> None:
        if self._lens and (frame or self._cached is not None) and self._lens.keeps(seen.tick, self._last):
            self._crops[seen.tick] = self._lens.cut(frame, seen) if frame else None
        self._last = seen.tick

    def forget(self, before: int) -> None:
        self._crops = {tick: crop for tick, crop in self._crops.items() if tick >= before}
        self._fresh = {group: row for group, row in self._fresh.items() if group[0] >= before}

    def of(self, groups: Sequence[Ticks]) -> Floats:
        """One row for each group of kept ticks."""
        assert self._lens
        cached = {} if self._cached is None else self._cached
        if missing := [
            g for g in dict.fromkeys(groups) if g not in self._fresh and key_of(self._person, g) not in cached
        ]:
            rows = self._lens.encode([[self._crop(tick) for tick in group] for group in missing]).astype(np.float16)
            self._fresh.update(zip(missing, rows, strict=True))
            cached.update((key_of(self._person, group), row) for group, row in zip(missing, rows, strict=True))
        return np.array(
            [self._fresh[g] if g in self._fresh else cached[key_of(self._person, g)] for g in groups], np.float32
        )

    def _crop(self, tick: int) -> Pixels:
        if (crop := self._crops[tick]) is None:
            raise NotEncodedError
        return crop
