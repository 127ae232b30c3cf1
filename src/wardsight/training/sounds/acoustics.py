"""This module imitates rooms, noise and microphones, so that what is learnt in one place holds in another."""

import numpy as np
from scipy import fft, signal

from wardsight.core.arrays import Floats
from wardsight.core.sound import RATE

ECHO = int(0.8 * RATE)
"""The samples in a room's response."""


def loudness(samples: Floats, block: int) -> Floats:
    """Return the level in dB of each whole block of samples."""
    blocks = samples[: len(samples) // block * block].reshape(-1, block)
    return 10 * np.log10(blocks.var(axis=1) + 1e-10)


def room_response(rng: np.random.Generator) -> Floats:
    """Return the impulse response of a random room, from a bedroom heard close by to a far corner of a hall."""
    seconds = np.arange(ECHO) / RATE
    reverberation = np.exp(rng.uniform(np.log(0.15), np.log(1.1)))  # the seconds in which it falls by 60 dB
    noise = rng.standard_normal(ECHO)
    low = signal.lfilter(*signal.butter(1, rng.uniform(800, 4000), fs=RATE), noise)
    tail = low * 10 ** (-3 * seconds / reverberation)
    tail += (noise - low) * 10 ** (-3 * seconds / (reverberation * rng.uniform(0.4, 1)))
    tail[rng.integers(30, 600, 8)] += rng.normal(0, 4, 8)  # the nearest walls
    tail[: rng.integers(16, 100)] = 0
    response = tail / np.linalg.norm(tail)
    response[0] = 10 ** (rng.uniform(-8, 12) / 20)
    return (response / np.linalg.norm(response)).astype(np.float32)


def microphone_gains(rng: np.random.Generator, size: int, telephone: bool) -> Floats:
    """Return a random microphone's gain at each frequency of a real FFT of `size` samples.

    telephone: True to pass nothing above 4 kHz, as with a camera that sends G.711.
    """
    hertz = fft.rfftfreq(size, 1 / RATE) + 1e-3
    mels = np.log1p(hertz / 700)
    tone = np.interp(mels, np.linspace(0, mels[-1], 10), rng.normal(0, rng.uniform(0, 6), 10))
    tone += rng.normal(0, 2.5) * (mels - 1)
    lowest = np.exp(rng.uniform(np.log(20), np.log(400)))
    highest = rng.uniform(3300, 3900) if telephone else rng.uniform(5000, 14000)
    return (10 ** (tone / 20) / (1 + (lowest / hertz) ** 3) / (1 + (hertz / highest) ** 60)).astype(np.float32)


def steady_noise(rng: np.random.Generator, size: int) -> Floats:
    """Return noise of unit power, from hiss to rumble, and at times with the hum of the mains."""
    hertz = fft.rfftfreq(size, 1 / RATE)
    gains = (hertz + 50) ** -rng.uniform(0, 1.1) * microphone_gains(rng, size, telephone=False)
    if rng.random() < 0.2:
        gains[np.arange(1, 12) * rng.choice([50, 60]) * size // RATE] *= rng.uniform(1, 60, 11)
    noise = fft.irfft(fft.rfft(rng.standard_normal(size)) * gains, size)
    return (noise / noise.std()).astype(np.float32)


def elsewhere(samples: Floats, rng: np.random.Generator) -> Floats:
    """Return a sound as it might be heard in another room, over noise, by another microphone. No time is shifted."""
    size = fft.next_fast_len(len(samples) + ECHO, real=True)
    spectrum = fft.rfft(samples, size)
    if rng.random() < 0.6:
        spectrum *= fft.rfft(room_response(rng), size)
    peak = 10 ** (loudness(fft.irfft(spectrum, size), RATE // 50).max() / 20)
    spectrum = spectrum / peak + fft.rfft(steady_noise(rng, size)) * 10 ** (rng.uniform(-55, -14) / 20)
    spectrum *= microphone_gains(rng, size, telephone=rng.random() < 0.35)
    return (fft.irfft(spectrum, size)[: len(samples)] * 10 ** (rng.uniform(-40, -15) / 20)).astype(np.float32)
