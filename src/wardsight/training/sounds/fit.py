"""This module fits a logistic head for each of a site's sounds, on the features of the shipped encoder."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.core.sound import RATE
from wardsight.perception.sound import SoundDetector, shipped_detector
from wardsight.runtime.progress import Progress, silent, tracked
from wardsight.training.sounds.background import Background
from wardsight.training.sounds.examples import Example, SoundClip, examples_of

FOLDS = 4
MIN_RECORDINGS = 3
SECONDS_OF_COPIES = 400
MAX_COPIES = 20
"""Each label's clips are copied until they last `SECONDS_OF_COPIES`, but no more often than this."""
BACKGROUND_FRAMES = 8000
MAX_FRAMES = 12_000
"""A head learns from at most so many frames of its own sound, and as many of the site's other sounds."""
ALPHA = 300.0
"""The strength of the heads' regularisation."""
FALSE_ALARM_COST = 5.0
"""A site hears far more of everything else than its clips suggest, so calibration weighs that more by this factor."""


@dataclass(frozen=True)
class SoundFigures:
    """This record says how one label did at a probability of 0.5, on clips that were held out by recording.

    found, clips: of this label. flagged, others, other_seconds: of all other labels.
    """

    found: int
    clips: int
    flagged: int
    others: int
    other_seconds: float


@dataclass(frozen=True)
class FittedSounds:
    """This record holds a detector, and the held-out figures of each label that it has learnt."""

    detector: SoundDetector
    figures: Mapping[str, SoundFigures]


def fit_sounds(clips: Sequence[SoundClip], seed: int = 0, progress: Progress = silent) -> FittedSounds:
    """Return the shipped detector with a further label for each that the clips have.

    Clips of `other`, `cough` and `sneeze` show what the new sounds are not. How coughs and sneezes are heard does not
    change. Too few clips, or an empty or silent one of a new sound, raise `InputError`.
    """
    labels = sorted({clip.label for clip in clips} - {OTHER, *SYMPTOMS})
    _check(clips, labels)
    shipped, rng = shipped_detector(), np.random.default_rng(seed)
    seconds = {
        label: sum(len(c.samples) for c in clips if c.label == label) / RATE for label in {c.label for c in clips}
    }
    examples = [
        example
        for clip in tracked(clips, len(clips), "Listening to the clips", progress)
        for example in examples_of(clip, _copies(seconds[clip.label]), shipped.encoder, rng)
    ]
    background = Background.shipped()
    weights, biases, figures = [shipped.weight], [shipped.bias], {}
    for label in tracked(labels, len(labels), "Learning the sounds", progress):
        folds = _folds(clips, label)
        peaks, background_peaks = np.zeros(len(examples)), []
        heads = []
        for fold in sorted({folds[clip.recording] for clip in clips}):
            held_out = np.array([folds[example.clip.recording] == fold for example in examples])
            weight, bias = _fit_head([examples[i] for i in np.flatnonzero(~held_out)], label, background, rng)
            peaks[held_out] = [(examples[i].features @ weight).max() + bias for i in np.flatnonzero(held_out)]
            background_peaks += list((background.frames(2000, rng) @ weight).reshape(-1, 50).max(axis=1) + bias)
            heads.append((weight, bias))
        own = np.array([example.clip.label == label for example in examples])
        offset = _calibration_offset(peaks[own], np.concatenate([peaks[~own], background_peaks]))
        # The folds' mean has learnt from every clip, and its scores are on the scale that was calibrated.
        weights.append(np.mean([weight for weight, _ in heads], axis=0))
        biases.append(np.array([np.mean([bias for _, bias in heads]) + offset]))
        figures[label] = _figures(examples, peaks + offset, label)
    head = np.column_stack(weights).astype(np.float32), np.concatenate(biases).astype(np.float32)
    return FittedSounds(SoundDetector((*SYMPTOMS, *labels), shipped.encoder, *head), figures)


def _check(clips: Sequence[SoundClip], labels: list[str]) -> None:
    if not labels:
        raise InputError("there is no new sound to learn: coughs and sneezes are built in, and other is what is left")
    for clip in clips:
        start, end = clip.span if clip.span and clip.label in labels else (0, len(clip.samples) / RATE)
        labelled = clip.samples[max(0, round(start * RATE)) : round(end * RATE)]
        if not len(labelled) or (clip.label in labels and not np.any(labelled)):
            raise InputError(f"{clip.recording}: holds no sound where it is labelled {clip.label}")
    counts = Counter(label for label, _ in {(clip.label, clip.recording) for clip in clips})
    for label in labels:
        if counts[label] < MIN_RECORDINGS:
            raise InputError(f"{label}: needs at least {MIN_RECORDINGS} separate recordings, and has {counts[label]}")


def _copies(seconds: float) -> int:
    return min(MAX_COPIES, round(SECONDS_OF_COPIES / seconds))


def _folds(clips: Sequence[SoundClip], label: str) -> dict[str, int]:
    """Deal the recordings into folds, with those of the label first, so that each fold gets its share of them."""
    recordings = dict.fromkeys(clip.recording for clip in sorted(clips, key=lambda c: (c.label != label, c.label)))
    return {recording: index % FOLDS for index, recording in enumerate(recordings)}


def _fit_head(
    examples: list[Example], label: str, background: Background, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Return the weights and bias that give a frame's log odds. The quiet frames of the label's clips are left out."""
    own = np.vstack([each.features[each.sounding] for each in examples if each.clip.label == label])
    others = np.vstack([each.features[each.added | (each.clip.label != label)] for each in examples])
    own, others = (frames[rng.permutation(len(frames))[:MAX_FRAMES]] for frames in (own, others))
    features = np.vstack([own, others, background.frames(BACKGROUND_FRAMES, rng)])
    truths = np.arange(len(features)) < len(own)
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-2
    fitted = LogisticRegression(alpha=ALPHA, max_iter=300).fit((features - mean) / spread, truths)
    weight = fitted.coef_[0] / spread
    return weight, float(fitted.intercept_[0] - mean @ weight)


def _calibration_offset(own: Floats, others: Floats) -> float:
    """Return what to add to the held-out peaks for the least log loss. A few clips are too few to fit a slope too."""

    def slope_of_loss(offset: float) -> float:
        return FALSE_ALARM_COST * expit(others + offset).mean() - expit(-own - offset).mean()

    reach = 50 + np.abs(np.concatenate([own, others])).max()
    return brentq(slope_of_loss, -reach, reach)


def _figures(examples: list[Example], peaks: Floats, label: str) -> SoundFigures:
    heard = {
        example.clip: bool(peak >= 0) for example, peak in zip(examples, peaks, strict=True) if not example.is_copy
    }
    own, others = ([clip for clip in heard if (clip.label == label) == wanted] for wanted in (True, False))
    found, flagged = (sum(heard[clip] for clip in clips) for clips in (own, others))
    return SoundFigures(found, len(own), flagged, len(others), sum(len(clip.samples) for clip in others) / RATE)
