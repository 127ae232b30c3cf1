"""This module judges whether a microphone would have heard a cough, which gives its silence a meaning.

A level cannot tell that: a camera with nothing plugged in hisses as loudly as a quiet room. So a microphone has to
prove itself, by picking up sounds that rise out of its own background and sink back into it.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from wardsight.core.arrays import Floats
from wardsight.core.heard import MicrophoneState
from wardsight.core.sound import RATE

LEVELS = 20
"""A second has this many levels."""
BAND = (200, 3400)
"""Only these frequencies count, in Hz. They leave out hum and rumble, and a telephone's codec keeps them."""


@dataclass(frozen=True)
class MicrophoneSettings:
    """These numbers were set by reasoning, and checked on training rows. Levels are in dB below full scale.

    context: the seconds on either side of a second that are read with it.
    background_seconds: the background is what is left once all sounds shorter than this are taken away.
    min_rise, min_level, min_seconds: a sound proves the microphone if it is so far above the background, so loud and
        so long. A click is shorter, and a microphone that hears only faint sounds is too far away.
    proof_seconds: how long the proof lasts.
    alive_seconds: after this long without any, the microphone is silent.
    muted_level, muted_drop, muted_share: a second is muted if it lies below this level, or so far below the proof's
        background, for this share of its time. A pause between two sounds does not count.
    max_background: a louder background could drown a cough.
    music_steadiness: sound whose partials last as well as this is music, which may have been dubbed over the room.
    """

    context: int = 2
    background_seconds: float = 1.5
    min_rise: float = 10.0
    min_level: float = -50.0
    min_seconds: float = 0.15
    proof_seconds: int = 30
    alive_seconds: int = 1800
    muted_level: float = -75.0
    muted_drop: float = 6.0
    muted_share: float = 0.3
    max_background: float = -30.0
    music_steadiness: float = 0.18


SETTINGS = MicrophoneSettings()


class Microphone:
    """This gives a state to each second of one source's sound. It holds about 5 s of it."""

    def __init__(self) -> None:
        self._samples: Floats = np.zeros(0, np.float32)
        self._next = 0  # the place in those of the first second without a state
        self._since_proof = math.inf
        self._proof_background = 0.0
        self._proof_was_music = False

    def add(self, samples: Floats) -> list[MicrophoneState]:
        """Take the next samples, and return the states of the seconds that now have their context."""
        self._samples = np.concatenate([self._samples, samples])
        return self._states(leaving=(SETTINGS.context + 1) * RATE)

    def finish(self) -> list[MicrophoneState]:
        """Return the remaining states at a break in the sound, of which the last may be for a part of a second."""
        states = self._states(leaving=1)
        self._samples, self._next = self._samples[:0], 0
        return states

    def _states(self, leaving: int) -> list[MicrophoneState]:
        states, context = [], SETTINGS.context * RATE
        while len(self._samples) - self._next >= leaving:
            states.append(self._judge(self._samples[: self._next + RATE + context], self._next * LEVELS // RATE))
            dropped = max(self._next + RATE - context, 0)
            self._samples, self._next = self._samples[dropped:], self._next + RATE - dropped
        return states

    def _judge(self, samples: Floats, first: int) -> MicrophoneState:
        """Return the state of the second whose first level is at the place `first` among those of these samples."""
        levels = 10 * np.log10(_spectra(samples, RATE // LEVELS).sum(1) + 1e-12)
        background = ndimage.grey_opening(levels, round(SETTINGS.background_seconds * LEVELS), mode="reflect")
        risen = (levels >= background + SETTINGS.min_rise) & (levels >= SETTINGS.min_level)
        risen = ndimage.binary_opening(risen, np.ones(round(SETTINGS.min_seconds * LEVELS), bool))
        pause = np.logical_or.accumulate(risen) & np.logical_or.accumulate(risen[::-1])[::-1]  # between two sounds
        self._since_proof += 1
        if risen.any():
            self._since_proof, self._proof_background = 0, float(background[pause].min())
            self._proof_was_music = steadiness(samples) >= SETTINGS.music_steadiness
        if self._since_proof > SETTINGS.alive_seconds:
            return "silent"
        own = slice(min(first, len(levels) - 1), first + LEVELS)
        low = levels < max(SETTINGS.muted_level, self._proof_background - SETTINGS.muted_drop)
        muted = (low & ~pause)[own].mean() > SETTINGS.muted_share
        drowned = background.min() > SETTINGS.max_background
        proven = self._since_proof <= SETTINGS.proof_seconds and not self._proof_was_music
        return "working" if proven and not muted and not drowned else "inconclusive"


def steadiness(samples: Floats) -> float:
    """Return how alike the partials of a sound are from one tenth of a second to the next, from about 0 to 1.

    Notes are held, where a voice glides and noise has none. Partials that never change, as of a hum, are left out.
    """
    spectra = np.log(_spectra(samples, RATE // 10) + 1e-12)
    partials = spectra - ndimage.uniform_filter1d(spectra, 15, axis=1)
    partials -= np.median(partials, axis=0)
    return float((partials[1:] * partials[:-1]).sum() / ((partials**2).sum() + 1e-9))


def _spectra(samples: Floats, length: int) -> Floats:
    """Return the (pieces, frequencies) power within `BAND`, of pieces of `length` samples."""
    pieces = np.resize(samples, (max(len(samples) // length, 1), length))
    taper = np.hanning(length).astype(np.float32)
    spectra = fft.rfft((pieces - pieces.mean(1, keepdims=True)) * taper)
    lowest, highest = (hertz * length // RATE for hertz in BAND)
    return np.abs(spectra[:, lowest:highest]) ** 2 * 2 / (length * (taper**2).sum())
