"""A data set of sound files is read into memory, as the clips from which a site's own sounds are learnt."""

import threading
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.core.sound import RATE
from wardsight.sources.sound import recorded_sound
from wardsight.sources.source import Source
from wardsight.training.datasets.samples import Sample
from wardsight.training.sounds import SoundClip

MAX_HOURS = 3
"""One file may last so long, and so may all the labelled sound together. An hour takes 230 MB."""


def sound_clips(samples: Sequence[Sample]) -> list[SoundClip]:
    """Return a clip for each sample. A person's clips are held out together, and failing that a file's."""
    clips, total = [], 0
    for clip in _clips(samples):
        clips.append(clip)
        if (total := total + len(clip.samples)) > MAX_HOURS * 3600 * RATE:
            raise InputError(
                f"the labelled sound is over the limit of {MAX_HOURS} hours; a few minutes of each will do"
            )
    return clips


def _clips(samples: Sequence[Sample]) -> Iterator[SoundClip]:
    for file, rows in groupby(sorted(samples, key=lambda sample: sample.file), lambda sample: sample.file):
        whole = samples_in(file)
        for row in rows:
            first, last = row.around or (0, len(whole) / RATE)
            first, last = max(first, 0), min(last, len(whole) / RATE)
            span = row.span and (row.span[0] - first, row.span[1] - first)
            part = whole[round(first * RATE) : round(last * RATE)].copy()
            yield SoundClip(part, row.label, row.subject or str(file), span)


def samples_in(file: Path) -> Floats:
    """Return a file's sound, with silence where some is missing, so that its labels' times hold."""
    source = Source(Source.at(file).name, "file", str(file))
    parts, length, broken = [np.zeros(0, np.float32)], 0, False
    for chunk in recorded_sound(source, threading.Event()):
        if chunk:
            if chunk.start > MAX_HOURS * 3600:
                raise InputError(f"{source.name}: is over the limit of {MAX_HOURS} hours in a labelled file; cut it up")
            missing = max(round(chunk.start * RATE) - length, 0) * broken
            parts.append(np.pad(chunk.samples, (missing, 0)))
            length += len(parts[-1])
        broken = chunk is None
    return np.concatenate(parts)
