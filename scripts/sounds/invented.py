"""This module makes the sounds that are most like a cough and that the training clips lack.

Laughs and cleared throats are made from the vowels of training clips, or from a model of the voice. Knocks, slams,
rustles and beeps are made from noise and tones.
"""

from collections.abc import Callable

import numpy as np
from scipy import signal

from sounds.bursts import Marked
from sounds.clips import Clip
from wardsight.core.arrays import Floats
from wardsight.core.labels import OTHER
from wardsight.core.sound import RATE
from wardsight.perception.sound.spectrogram import FFT_HOP

SOURCE = "invented"


class Inventor:
    """This makes random sounds. clips: those from which it takes vowels."""

    def __init__(self, clips: list[Marked], rng: np.random.Generator) -> None:
        self._rng = rng
        speech = _vowels_in([each for each in clips if each.clip.source == "speech"], (-7,))
        # The voiced end of a cough is a throat's own sound. Without the burst of air before it, it is no cough.
        self._vowels = speech + _vowels_in([each for each in clips if each.clip.label == "cough"], (-7, 5, 12))

    def clips(self, count: int) -> list[Clip]:
        """Return that many clips of all kinds."""
        kinds = (self.laugh, self.laugh, self.cleared_throat, self.cleared_throat, self.knocks, self.knocks)
        kinds += (self.rustle, self.beeps)
        makers = [kinds[index % len(kinds)] for index in range(count)]
        return [Clip(make.__name__, SOURCE, SOURCE, OTHER, 0.3 * _unit(make()).astype(np.float32)) for make in makers]

    def laugh(self) -> Floats:
        """Return a run of breathy syllables, four to seven a second, that fall in pitch and fade."""
        rng, voice = self._rng, self._voice(pitch=self._between(130, 480), jitter=self._between(0.005, 0.05))
        period, breath, fade = 1 / rng.uniform(3.8, 7), self._between(0.03, 0.6), rng.uniform(0.75, 1)
        share, speed = rng.uniform(0.35, 0.9), rng.uniform(1, 1.5)
        syllables = []
        for index in range(rng.integers(2, 12)):
            size = int(period * rng.uniform(0.85, 1.2) * RATE)
            voiced, whispered = voice(size, speed * 0.97**index * rng.uniform(0.92, 1.08))
            onset = int(size * (1 - share) * 0.7)
            vowel = np.roll(voiced * self._envelope(size, share, rng.uniform(0.15, 0.5)), onset)
            aspiration = breath * whispered * self._envelope(size, 1, rng.uniform(0.3, 0.6))
            syllables.append((vowel + aspiration) * fade**index * rng.uniform(0.6, 1))
        return np.concatenate(syllables)

    def cleared_throat(self) -> Floats:
        """Return one to three rough, low growls, mostly through a closed mouth, as in "ahem"."""
        rng, voice = self._rng, self._voice(pitch=self._between(85, 260), jitter=self._between(0.03, 0.3))
        muffle = signal.butter(rng.integers(1, 3), self._between(350, 2500), fs=RATE)
        parts = []
        for _ in range(rng.integers(1, 4)):
            size = int(self._between(0.12, 0.55) * RATE)
            voiced, whispered = voice(size, rng.uniform(0.7, 1.15))
            rattle = np.exp(rng.uniform(0.2, 1) * self._wander(size, rng.uniform(40, 140)))
            rasp = np.linspace(self._between(0.2, 2), self._between(0.03, 0.8), size)
            growl = _unit(signal.lfilter(*muffle, (voiced + rasp * whispered) * rattle))
            parts += [growl * self._envelope(size, 1, rng.uniform(0.05, 0.5)) ** 0.6 * rng.uniform(0.4, 1)]
            parts += [np.zeros(int(rng.uniform(0, 0.15) * RATE))]
        return np.concatenate(parts)

    def knocks(self) -> Floats:
        """Return one or more blows on something that rings, from a slammed door to dropped keys."""
        rng = self._rng
        pitch, decay, gap = self._between(70, 3500), self._between(0.008, 0.15), self._between(0.04, 0.45)
        seconds = np.arange(int(0.7 * RATE)) / RATE
        modes = np.minimum(pitch * np.exp(rng.uniform(0, 2.2, (rng.integers(3, 14), 1))), 7800)
        ring = np.sin(2 * np.pi * modes * seconds) * np.exp(-seconds / (decay * (pitch / modes) ** 0.5))
        ring = _unit(rng.random(len(modes)) @ ring)
        thud = signal.lfilter(*signal.butter(1, min(7000, 3 * pitch), fs=RATE), rng.standard_normal(len(seconds)))
        blow = ring * rng.random() + _unit(thud * np.exp(-seconds / (decay * rng.uniform(0.3, 1.5))))
        starts = (np.cumsum(gap * rng.uniform(0.6, 1.4, rng.integers(1, 7))) * RATE).astype(int)
        hits = np.zeros(starts[-1] + 1)
        hits[starts] = rng.uniform(0.2, 1, len(starts))
        return signal.fftconvolve(hits, blow)

    def rustle(self) -> Floats:
        """Return uneven noise, as of paper, bedding or a drawer, which may end in a knock."""
        rng, size = self._rng, int(self._between(0.25, 1.8) * RATE)
        lowest = self._between(60, 2500)
        band = signal.butter(1, [lowest, min(7800, lowest * self._between(2, 30))], "bandpass", fs=RATE)
        grain = np.exp(rng.uniform(0.3, 1.3) * self._wander(size, self._between(15, 400)))
        noise = signal.lfilter(*band, rng.standard_normal(size) * grain)
        noise = _unit(noise * self._envelope(size, 1, rng.uniform(0.1, 0.9)))
        return np.concatenate([noise * rng.random(), _unit(self.knocks())]) if rng.random() < 0.3 else noise

    def beeps(self) -> Floats:
        """Return the tones of a monitor or a telephone."""
        rng, size = self._rng, int(self._between(0.06, 0.7) * RATE)
        seconds = np.arange(size) / RATE
        warble = 1 + rng.choice([0, 0.12]) * signal.square(2 * np.pi * rng.uniform(8, 25) * seconds)
        phase = 2 * np.pi * np.cumsum(self._between(300, 2300) * warble) / RATE
        tone = sum(rng.random() ** order * np.sin(order * phase) for order in (1, 2, 3))
        beep = np.pad(tone * np.exp(-seconds * rng.choice([0, 8])), (0, int(rng.uniform(0.03, 0.4) * RATE)))
        return np.tile(beep, rng.integers(1, 5))

    def _voice(self, pitch: float, jitter: float) -> Callable[[int, float], tuple[Floats, Floats]]:
        """Return one speaker, who gives a voiced and a whispered vowel of some size, at some multiple of the pitch."""
        rng = self._rng
        vowel = self._vowels[rng.integers(len(self._vowels))] if self._vowels and rng.random() < 0.6 else None
        formants = rng.uniform([300, 950, 2200, 3300, 4400], [900, 1900, 2900, 4000, 5500])
        poles = np.exp((-np.pi * rng.uniform(70, 350, 5) + 2j * np.pi * formants) / RATE)
        tract = np.poly(np.concatenate([poles, poles.conj()])).real

        def say(size: int, speed: float) -> tuple[Floats, Floats]:
            glide = speed * np.linspace(rng.uniform(0.95, 1.15), rng.uniform(0.8, 1.05), size)
            steps = np.cumsum(glide * np.exp(jitter * self._wander(size, 200)))
            if vowel is None:
                pulses = np.diff(np.floor(steps * pitch / RATE), prepend=-1)
                voiced = signal.lfilter([1, -1], np.convolve(tract, [1, -1.85, 0.86]), pulses)
                whispered = signal.lfilter([1], tract, rng.standard_normal(size))
            else:
                there_and_back = np.concatenate([vowel, vowel[::-1]])
                voiced = np.interp(steps % len(there_and_back), np.arange(len(there_and_back)), there_and_back)
                whispered = signal.fftconvolve(rng.standard_normal(size), np.diff(vowel[1200:1265]) * np.hanning(64))
            return voiced / (voiced.std() + 1e-9), whispered[:size] / (whispered.std() + 1e-9)

        return say

    def _between(self, low: float, high: float) -> float:
        return np.exp(self._rng.uniform(np.log(low), np.log(high)))

    def _wander(self, size: int, changes_a_second: float) -> Floats:
        points = self._rng.standard_normal(int(size / RATE * changes_a_second) + 2)
        return np.interp(np.linspace(0, len(points) - 1, size), np.arange(len(points)), points)

    @staticmethod
    def _envelope(size: int, length: float, attack: float) -> Floats:
        """Return a smooth rise and fall over a share of `size`, of which the rise takes the share `attack`."""
        return np.sin(np.interp(np.arange(size) / size, [0, attack * length, length], [0, 1.57, 3.14])) ** 2


def _unit(samples: Floats) -> Floats:
    return samples / (np.abs(samples).max() + 1e-9)


def _vowels_in(clips: list[Marked], offsets: tuple[int, ...]) -> list[Floats]:
    """Return the loud, voiced pieces of 0.16 s that start so many columns from a burst's peak."""
    pieces = (
        (marked.clip.samples[max(0, burst.peak + offset) * FFT_HOP :][: 16 * FFT_HOP], burst.level)
        for marked in clips
        for burst in marked.bursts
        for offset in offsets
    )
    whole = (piece for piece, level in pieces if len(piece) == 16 * FFT_HOP and piece.var() > 10 ** (level / 10 - 1.5))
    return list(filter(_is_voiced, whole))


def _is_voiced(samples: Floats) -> bool:
    correlation = signal.correlate(samples, samples)[len(samples) - 1 :]
    return correlation[RATE // 350 : RATE // 70].max() > 0.5 * correlation[0]
