"""This module calibrates the detector on clips that training left out, and prints how it does on them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from sounds.clips import Clip
from wardsight.core.arrays import Floats
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.core.sound import RATE
from wardsight.perception.sound import SoundDetector
from wardsight.perception.sound.bouts import BoutFinder
from wardsight.training.sounds.examples import features_of

OTHER_WEIGHT = 2.0
"""A room has fewer coughs than the clips do, so each other clip counts this many times."""


@dataclass(frozen=True)
class Calibration:
    """This record scales and shifts the head's two log odds, as in Platt's method."""

    slopes: Floats
    offsets: Floats

    def applied_to(self, detector: SoundDetector) -> SoundDetector:
        """Return the detector with this folded into its head."""
        weight, bias = detector.weight * self.slopes, detector.bias * self.slopes + self.offsets
        return replace(detector, weight=weight.astype(np.float32), bias=bias.astype(np.float32))


def log_odds(clip: Clip, detector: SoundDetector) -> Floats:
    """Return the head's (frames, 2) answers."""
    return features_of(clip.samples, detector.encoder) @ detector.weight + detector.bias


def fit(held_out: dict[Clip, Floats]) -> Calibration:
    """Fit each clip's peak, which is what a bout's probability is."""
    labels = np.array([clip.label for clip in held_out])
    peaks = np.array([[frames[:, 0].max()] for frames in held_out.values()])
    kinds = np.array([[softmax(frames[:, 0]) @ frames[:, 1]] for frames in held_out.values()])
    heard = labels != OTHER
    either = LogisticRegression().fit(peaks, heard, np.where(heard, 1, OTHER_WEIGHT))
    sneeze = LogisticRegression().fit(kinds[heard], labels[heard] == "sneeze")
    return Calibration(np.r_[either.coef_[0], sneeze.coef_[0]], np.r_[either.intercept_, sneeze.intercept_])


def report(held_out: dict[Clip, Floats], calibration: Calibration) -> None:
    """Print for each source and label the clips with a bout at 0.5, and the bouts an hour in other sound."""

    def bouts_in(clip: Clip) -> int:
        either = expit(held_out[clip][:, 0] * calibration.slopes[0] + calibration.offsets[0])
        finder = BoutFinder(SYMPTOMS, [0])
        return sum(bout.probabilities["cough"] >= 0.5 for bout in finder.add(either[:, None]) + finder.finish())

    for label, source in sorted({(clip.label, clip.source) for clip in held_out}):
        clips = [clip for clip in held_out if (clip.label, clip.source) == (label, source)]
        counts, minutes = list(map(bouts_in, clips)), sum(len(clip.samples) for clip in clips) / RATE / 60
        rate = f"; {60 * sum(counts) / minutes:.1f} an hour in {minutes:.0f} minutes" if label == OTHER else ""
        print(f"{label} in {source}: {np.count_nonzero(counts)} of {len(clips)} flagged{rate}")
