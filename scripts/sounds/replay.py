"""Mixing a window costs more than learning from it. So each is used several times, and changed cheaply each time."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from sounds.bursts import UNKNOWN
from sounds.mixer import Mixer, Windows, chance, decibels, uniform
from sounds.student import levels_of
from wardsight.perception.sound.spectrogram import BANDS, FFT_HOP, FRAME

POOL = 1500
FRESH = 7
"""How many of the pool's windows are replaced for each batch."""
COLUMNS = FRAME // FFT_HOP


@dataclass(frozen=True)
class Batch:
    """This record holds what one step learns from.

    levels: spectrograms. truths: (windows, frames). places: those of the windows in the pool.
    opinions: YAMNet's probabilities for the burst at each window's frame in `peaks`, before any mixing.
    """

    levels: Tensor
    truths: Tensor
    opinions: Tensor
    peaks: Tensor
    places: Tensor


class Replay:
    """This keeps a pool of mixed windows, and draws those more often that the network gets wrong."""

    def __init__(self, mixer: Mixer) -> None:
        self._mixer = mixer
        parts = [vars(mixer.draw(10)).values() for _ in range(POOL // 10)]
        self._pool = Windows(*map(torch.cat, zip(*parts, strict=True)))
        self._errors = torch.full((POOL,), 0.3)
        self._next = 0

    def batch(self, size: int, frames: int) -> Batch:
        """Return so many frames around the bursts of that many windows."""
        self._refresh()
        pool = self._pool
        places = torch.multinomial(0.1 + self._errors, size)
        power = _retuned(self._with_other_sound(pool.power[places]))

        last = power.shape[2] - 1
        stretch = (2 ** uniform(size, -0.2, 0.2)).clamp(max=last / (frames * COLUMNS))
        length, peaks = stretch * frames * COLUMNS, pool.peaks[places, None]
        start = torch.minimum((peaks - length * uniform(size, 0.25, 0.65)).clamp(min=0), last - length)
        columns = (start + stretch * torch.arange(frames * COLUMNS)).round().long()
        levels = levels_of(power).take_along_dim(columns[:, None, None], 3)
        truths = _frame_truths(pool.truths[places].take_along_dim(columns, 1))
        peak_frames = ((peaks - start) / stretch / COLUMNS)[:, 0].long().clamp(0, frames - 1)
        return Batch(levels, truths, self._mixer.opinions[pool.bursts[places]], peak_frames, places)

    def note(self, batch: Batch, log_odds: Tensor) -> None:
        """Remember how wrong the (windows, frames) answers to a batch were."""
        highest, has_none = log_odds.detach().amax(1).sigmoid(), (batch.truths == 0).all(1)
        # Errors are capped, since the worst of them are wrong labels.
        self._errors[batch.places] = torch.where(has_none, highest, 1 - highest).clamp(max=0.5)
        self._mixer.note(self._pool.bursts[batch.places], highest * has_none)

    def _refresh(self) -> None:
        places = (self._next + torch.arange(FRESH)) % POOL
        for kept, fresh in zip(vars(self._pool).values(), vars(self._mixer.draw(FRESH)).values(), strict=True):
            kept[places] = fresh
        self._errors[places] = 0.3
        self._next += FRESH

    def _with_other_sound(self, power: Tensor) -> Tensor:
        """Add a softer window with no cough in it to about half of these."""
        size = len(power)
        other = self._pool.power[torch.multinomial((self._pool.truths == 0).all(1).float(), size, True)]
        ratio = power.sum(1).amax(1, keepdim=True) / (other.sum(1).amax(1, keepdim=True) + 1e-9)
        gain = ratio * decibels(size, -30, -3) ** 2 * chance(size, 0.45)
        return power + gain[..., None] * other


def _retuned(power: Tensor) -> Tensor:
    """Shift each window by up to two bands, as for another voice, and change its tone a little."""
    bands = (torch.arange(BANDS) + torch.randint(-2, 3, (len(power), 1))).clamp(0, BANDS - 1)
    tone = functional.interpolate(0.25 * torch.randn(len(power), 1, 8), BANDS, mode="linear")
    return power.take_along_dim(bands[..., None], 1) * 10 ** tone.transpose(1, 2)


def _frame_truths(columns: Tensor) -> Tensor:
    """Return each frame's truth: the class of a quarter of its columns, or other if all are, or else unknown."""
    frames = columns.unflatten(1, (-1, COLUMNS)).long()
    doubtful = (frames != 0).any(2) * UNKNOWN
    return torch.where((frames > 0).float().mean(2) >= 0.25, frames.amax(2), doubtful)
