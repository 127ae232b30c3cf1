"""This module turns a site's clips into the features of their frames, as recorded and as if heard elsewhere."""

from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Bools, Floats
from wardsight.core.sound import RATE
from wardsight.perception.sound.network import SoundEncoder
from wardsight.perception.sound.spectrogram import FRAME, WindowCutter
from wardsight.training.sounds.acoustics import elsewhere, loudness

LOUD = 15.0
"""A clip's label holds for the frames within so many dB of its loudest."""
MARGIN_FRAMES = 8
"""A copy has up to this much noise before and after it, so that the noise alone is learnt as no sound at all."""


@dataclass(frozen=True, eq=False)
class SoundClip:
    """This record is one example of a sound.

    samples: mono, at `RATE`. span: the seconds of them in which the sound lies, if known.
    recording: clips that share it are held out together, so it names their file, or better their person or room.
    """

    samples: Floats
    label: str
    recording: str
    span: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Example:
    """This record holds the (frames, width) features of a clip, or of a copy of it.

    sounding: the frames in which the clip's label holds. added: those of noise that was put around the clip.
    """

    clip: SoundClip
    is_copy: bool
    features: Floats
    sounding: Bools
    added: Bools


def features_of(samples: Floats, encoder: SoundEncoder) -> Floats:
    """Return the (frames, width) features of each whole frame."""
    cutter = WindowCutter()
    return np.vstack([encoder(window) for window in cutter.add(samples) + cutter.finish()])[: len(samples) // FRAME]


def examples_of(clip: SoundClip, copies: int, encoder: SoundEncoder, rng: np.random.Generator) -> list[Example]:
    """Return the example of a clip, and those of some copies of it."""
    samples = np.pad(np.nan_to_num(clip.samples), (0, -len(clip.samples) % FRAME))
    levels = loudness(samples, FRAME)
    if clip.span:
        starts = np.arange(len(levels)) * FRAME / RATE
        levels[(starts + FRAME / RATE <= clip.span[0]) | (starts >= clip.span[1])] = -np.inf
    sounding = levels > levels.max() - LOUD
    added = np.zeros(len(levels), bool)
    examples = [Example(clip, False, features_of(samples, encoder), sounding, added)]
    for _ in range(copies):
        before, after = rng.integers(MARGIN_FRAMES + 1, size=2)
        features = features_of(elsewhere(np.pad(samples, (before * FRAME, after * FRAME)), rng), encoder)
        places = np.arange(len(features))
        around = (places < before - 2) | (places >= before + len(levels) + 4)  # clear of the sound and its echo
        examples.append(Example(clip, True, features, np.pad(sounding, (before, after)), around))
    return examples
