"""This module mixes training windows: a sound, a room, noise and a microphone.

Coughs and other sounds are treated alike, so that nothing but the sound itself tells them apart.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sounds import invented, yamnet
from sounds.bursts import UNKNOWN, Marked
from sounds.student import band_power
from wardsight.core.sound import RATE
from wardsight.perception.sound.spectrogram import FFT_HOP, WINDOW
from wardsight.training.sounds import acoustics

FFT_SIZE = 2**16
"""This holds a window and its echo."""
VARIANTS = 1000
"""How many rooms, microphones and noises are drawn."""
SHARES = {"cough": 0.28, "sneeze": 0.06, "other": 0.46, "invented": 0.20}
HARD_WEIGHT = 10
"""How many times more often a sound is drawn once it has been taken for a cough."""


@dataclass(frozen=True)
class Windows:
    """This record holds mixed windows.

    power: (windows, bands, columns). truths: (windows, columns).
    bursts: the number of the burst that each is about. peaks: the column of that burst's peak.
    """

    power: Tensor
    truths: Tensor
    bursts: Tensor
    peaks: Tensor


class Mixer:
    """This draws windows from all the clips, laid end to end.

    opinions: (bursts, classes), YAMNet's probabilities.
    """

    def __init__(self, clips: list[Marked], rng: np.random.Generator) -> None:
        self._samples = _tensor(np.concatenate([each.clip.samples[: len(each.truths) * FFT_HOP] for each in clips]))
        self._truths = _tensor(np.concatenate([each.truths for each in clips]))
        rows, kinds, weights, opinions, offset = [], [], [], [], 0
        for marked in clips:
            loudest = max(burst.level for burst in marked.bursts)
            for index, burst in enumerate(marked.bursts):
                if burst.truth == UNKNOWN:
                    continue
                last = marked.bursts[min(index + rng.integers(3), len(marked.bursts) - 1)]
                excerpt = (burst.start, last.end) if burst.abrupt or not burst.truth else (0, len(marked.truths))
                rows.append((offset + np.array([burst.peak, 0, len(marked.truths), *excerpt])) * FFT_HOP)
                real = ("other", "cough", "sneeze")[burst.truth]
                kinds.append("invented" if marked.clip.source == invented.SOURCE else real)
                interest = 1 if burst.truth else (1 + 8 * burst.opinion[yamnet.VOICE].max()) * (1 + burst.abrupt)
                weights.append(interest * 10 ** ((burst.level - loudest) / 60) / len(marked.bursts) ** 0.5)
                opinions.append(burst.opinion)
            offset += len(marked.truths)
        self.opinions = _tensor(opinions).float()
        self._places = _tensor(np.array(rows))
        self._kinds = _tensor(np.array([list(SHARES).index(kind) for kind in kinds]))
        self._shares = _tensor(np.array(list(SHARES.values()), np.float32))
        self._weights = _tensor(np.array(weights, np.float32))
        self._hardness = torch.zeros_like(self._weights)

        variants = range(VARIANTS)
        self._rooms = torch.fft.rfft(_tensor([acoustics.room_response(rng) for _ in variants]), FFT_SIZE)
        self._microphones = _tensor([acoustics.microphone_gains(rng, FFT_SIZE, n % 2 == 1) for n in variants])
        self._noises = _tensor([acoustics.steady_noise(rng, WINDOW) for _ in variants])
        self._time = torch.arange(WINDOW)

    def draw(self, size: int) -> Windows:
        """Mix that many windows."""
        weights = self._weights * (1 + HARD_WEIGHT * self._hardness)
        weights *= (self._shares / torch.zeros_like(self._shares).index_add(0, self._kinds, weights))[self._kinds]
        bursts = torch.multinomial(weights, size, replacement=True)
        sound, truths, peaks = self._cut(bursts, excerpts=0.35)
        is_other = self._kinds >= list(SHARES).index("other")

        room = torch.where(chance(size, 0.55), self._rooms[torch.randint(VARIANTS, (size,))], 1)
        sound = _normalised(torch.fft.irfft(torch.fft.rfft(sound, FFT_SIZE) * room)[:, :WINDOW])
        noise = self._noises[torch.randint(VARIANTS, (size,))].roll(int(torch.randint(WINDOW, ())), 1)
        sound = self._distorted(sound + noise * decibels(size, -65, -14) * chance(size, 0.8))

        # Half of the coughs were recorded by telephone already.
        telephone = uniform(size, 0, 1)[:, 0] < torch.where(is_other[bursts], 0.45, 0.25)
        microphone = self._microphones[2 * torch.randint(VARIANTS // 2, (size,)) + telephone]
        sound = torch.fft.irfft(torch.fft.rfft(sound, FFT_SIZE) * microphone)[:, :WINDOW]

        # A stream's first and last windows are partly silence.
        first, last = (uniform(size, 0, 0.6 * WINDOW) * chance(size, 0.12) for _ in range(2))
        heard = (self._time >= 0.5 * first) & (self._time < WINDOW - last)
        sound = _normalised(sound) * heard * decibels(size, -40, -10)
        return Windows(band_power(sound), truths * heard[:, ::FFT_HOP], bursts, peaks)

    def note(self, bursts: Tensor, alarms: Tensor) -> None:
        """Remember how likely each of these bursts was to raise a false alarm, so that hard ones are drawn more."""
        self._hardness[bursts] = 0.6 * self._hardness[bursts] + 0.4 * alarms

    def _cut(self, bursts: Tensor, excerpts: float) -> tuple[Tensor, Tensor, Tensor]:
        """Return a window around each burst at a random speed, its columns' truths, and the column of the peak.

        excerpts: the share that keep only one to three bursts, so that a lone sound is no sign of a cough.
        """
        size = len(bursts)
        peak, *bounds = self._places[bursts].T[..., None]
        is_excerpt = chance(size, excerpts)
        start, end = (torch.where(is_excerpt, bounds[side + 2], bounds[side]) - peak for side in (0, 1))
        speed = 2 ** (uniform(size, -0.28, 0.28) * chance(size, 0.75))
        centre = uniform(size, 0.25 * WINDOW, 0.75 * WINDOW).round()
        offsets = (self._time - centre) * speed
        places = (peak + offsets.floor().long()).clamp(0, len(self._samples) - 2)
        sound = torch.lerp(self._samples[places], self._samples[places + 1], offsets - offsets.floor())
        fade_out = uniform(size, 0.005, 0.08) * RATE
        gate = ((offsets - start) / 60).clamp(0, 1) * ((end - offsets) / fade_out).clamp(0, 1)
        truths = self._truths[places[:, ::FFT_HOP] // FFT_HOP] * (gate[:, ::FFT_HOP] > 0)
        return _normalised(sound * gate), truths, centre[:, 0] / FFT_HOP

    def _distorted(self, sound: Tensor) -> Tensor:
        """Apply at random a gain control or a noise gate, clipping, and the rounding of G.711."""
        size = len(sound)
        envelope = functional.avg_pool1d(_block_levels(sound)[:, None], 7, 1, 3, count_include_pad=False) + 1e-3
        exponent = uniform(size, -0.5, 0.7) * chance(size, 0.4)
        sound = _normalised(sound * functional.interpolate(envelope, WINDOW, mode="linear")[:, 0] ** exponent)
        ceiling = torch.where(chance(size, 0.2), uniform(size, 0.3, 2), 100)
        sound = sound.clamp(-ceiling, ceiling)
        return sound * (1 + 0.015 * torch.randn_like(sound) * chance(size, 0.3))


def uniform(size: int, low: float, high: float) -> Tensor:
    """Return a column of random numbers."""
    return torch.empty(size, 1).uniform_(low, high)


def chance(size: int, probability: float) -> Tensor:
    """Return a column of random booleans."""
    return torch.rand(size, 1) < probability


def decibels(size: int, low: float, high: float) -> Tensor:
    """Return a column of random factors of amplitude, between two levels in dB."""
    return 10 ** uniform(size, low / 20, high / 20)


def _tensor(values: object) -> Tensor:
    return torch.as_tensor(np.asarray(values))


def _block_levels(sound: Tensor) -> Tensor:
    return torch.linalg.vector_norm(sound.unflatten(1, (-1, 2 * FFT_HOP)), dim=2) / (2 * FFT_HOP) ** 0.5


def _normalised(sound: Tensor) -> Tensor:
    """Scale each window so that its loudest 20 ms have unit power."""
    return sound / (_block_levels(sound).amax(1, keepdim=True) + 1e-6)
