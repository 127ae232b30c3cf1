"""The papers learn from trimmed clips, in which every frame has the clip's label. This module prepares those."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wardsight.actions.bouts import IGNORED, LONGEST
from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Ints
from wardsight.core.errors import InputError
from wardsight.training.clips import Clip, actor_in
from wardsight.training.datasets.samples import Sample
from wardsight.training.examples import Example


def check_trimmed(samples: Sequence[Sample]) -> None:
    """Raise `InputError` if a file has several labelled spans, since one answer cannot be right for them all."""
    rows = Counter(sample.recording for sample in samples)
    if shared := next((sample for sample in samples if rows[sample.recording] > 1), None):
        raise InputError(f"{shared.file}: has several labels, and as_written learns from clips of one action each")


def whole_clip_examples(clips: Sequence[Clip]) -> list[Example]:
    """Return one example for each clip: the person whom it is about, for up to `LONGEST` ticks, with its label."""
    examples = []
    for clip in clips:
        person = actor_in(clip.views[0], clip.sample)
        assert person is not None  # or the sample would have been left out
        track = clip.tracks(clip.views[0])[person]
        seen = track.start + np.flatnonzero(track.present)
        window = track.cut(int(seen[0]), int(seen[seen < seen[0] + LONGEST][-1]) + 1)
        examples.append(Example(clip, clip.views[0], person, window, np.where(window.present, clip.label, IGNORED)))
    return examples


def output_indices(examples: Sequence[Example], classes: Classes) -> tuple[Ints, int]:
    """Return each example's class as an output of a network, and the number of outputs.

    There is no output for `other` unless a clip has that label.
    """
    labels = np.array([example.clip.label for example in examples])
    unlearnt = int(labels.min() > 0)
    return labels - unlearnt, len(classes) - unlearnt
