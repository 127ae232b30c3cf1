"""This module finds where in a clip its coughs lie, since most clips have a label and no times.

A clip is cut into bursts at the dips in its loudness. The loud bursts take the clip's label, unless YAMNet objects.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage, signal

from sounds import yamnet
from sounds.clips import Clip
from wardsight.core.arrays import Floats, Ints
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.core.sound import RATE
from wardsight.perception.sound.spectrogram import FFT_HOP
from wardsight.training.sounds.acoustics import loudness

CLASSES = (OTHER, *SYMPTOMS)
UNKNOWN = -1
COLUMNS_A_SECOND = RATE // FFT_HOP


@dataclass(frozen=True, eq=False)
class Burst:
    """This record is one rise and fall in loudness. Times are in columns of 10 ms.

    level: in dB, at its peak. truth: its place in `CLASSES`, or `UNKNOWN`.
    abrupt: True if it rises out of quiet, so that it can be cut out with nothing lost.
    opinion: YAMNet's probabilities around its peak, which are all zero for an invented sound.
    """

    start: int
    peak: int
    end: int
    level: float
    truth: int
    abrupt: bool
    opinion: Floats


@dataclass(frozen=True, eq=False)
class Marked:
    """This record is a clip with its bursts, and the truth of each of its columns."""

    clip: Clip
    bursts: list[Burst]
    truths: Ints


def mark(clip: Clip, opinion: Floats | None = None) -> Marked:
    """Find a clip's bursts and their truths. An invented clip needs no opinion."""
    levels = 10 * np.log10(ndimage.uniform_filter1d(10 ** (loudness(clip.samples, FFT_HOP) / 10), 3).clip(1e-10))
    peaks = signal.find_peaks(np.pad(levels, 1, constant_values=-200), distance=28)[0] - 1
    peaks = peaks[levels[peaks] > levels.max() - 35]
    edges = [0, *(one + 1 + levels[one + 1 : other].argmin() for one, other in pairwise(peaks)), len(levels)]
    in_span = np.full(len(levels), not clip.spans)
    for start, end in clip.spans:
        in_span[max(0, int((start - 0.1) * COLUMNS_A_SECOND)) : int((end + 0.1) * COLUMNS_A_SECOND)] = True
    loudest, floor = levels[in_span].max(initial=-100), np.percentile(levels, 10)

    bursts, truths = [], np.zeros(len(levels), np.int8)
    for peak, (start, end) in zip(peaks, pairwise(edges), strict=True):
        near = (
            np.zeros(yamnet.CLASSES, np.float32)
            if opinion is None
            else opinion[round(peak * FFT_HOP / yamnet.PATCH_HOP)]
        )
        level, own = levels[peak], levels[start:end]
        truth = _truth(clip.label, near, prominent=in_span[peak] and level > loudest - 12)
        if truth:
            audible = (own > level - 35) & (own > min(floor + 4, level - 10))
            truths[start:end][audible] = UNKNOWN
            truths[start:end][audible & (own > level - 20)] = truth
        abrupt = start == 0 or levels[start] < level - 25
        bursts.append(Burst(start, peak, end, level, truth, abrupt, near))
    return Marked(clip, bursts, truths)


def _truth(label: str, opinion: Floats, prominent: bool) -> int:
    symptom = max(opinion[yamnet.COUGH], opinion[yamnet.SNEEZE])
    if label == OTHER:
        return UNKNOWN if symptom > 0.7 else 0  # nobody has checked these clips for a stray cough
    # Asked to cough, some people laugh, clear their throat or talk.
    is_look_alike = max(opinion[yamnet.THROAT_CLEARING], opinion[yamnet.LAUGHTER].max()) > max(0.05, symptom)
    is_speech = opinion[yamnet.SPEECH].max() > 0.9 and symptom == 0
    return CLASSES.index(label) if prominent and not is_speech and not is_look_alike else UNKNOWN
