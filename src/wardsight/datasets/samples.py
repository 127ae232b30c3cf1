"""Labelled clips."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wardsight.arrays import Ints
from wardsight.errors import InputError
from wardsight.media.sources import TRACKS_SUFFIX, VIDEO_SUFFIXES, files_in

OTHER = "other"
"""The label for none of the classes. It never becomes an event."""
FALL = "fall"
"""A class of this name is judged by movement alone, and also learnt from invented falls."""
SYMPTOMS = ("cough", "sneeze")
"""These look alike without sound, so events are decided on their summed probability."""

CLIP_SUFFIXES = VIDEO_SUFFIXES | {TRACKS_SUFFIX}


@dataclass(frozen=True)
class Sample:
    """span: the seconds of the file in which the action lies, if known.
    around: the seconds that may be read with it, which hold no other row's span.
    """

    file: Path
    label: str
    subject: str | None = None
    test: bool = False
    span: tuple[float, float] | None = None
    around: tuple[float, float] | None = None


def clean_label(text: str) -> str:
    return " ".join(text.split()).lower()


def read_class_folders(folder: Path) -> list[Sample]:
    files = files_in(folder, CLIP_SUFFIXES)
    if not files:
        raise InputError(f"{folder}: holds neither labels.csv nor a subfolder of clips for each class")
    samples = []
    for file in files:
        parts = [clean_label(part) for part in file.relative_to(folder).parts[:-1]]
        split = parts.pop(0) if len(parts) > 1 and parts[0] in ("train", "val", "test") else "train"
        if not parts:
            raise InputError(f"{file}: has no label; move it into its class's subfolder")
        samples.append(Sample(file, parts[0], test=split != "train"))
    return samples


def folds_of(samples: Sequence[Sample], count: int, seed: int) -> Ints:
    """Each sample's fold. A subject, or failing that a file, lies in one fold, and classes are spread evenly."""
    groups: dict[object, list[int]] = {}
    by_subject = _each_class_has_two_subjects(samples)
    for index, sample in enumerate(samples):
        groups.setdefault((by_subject and sample.subject) or sample.file, []).append(index)
    if len(groups) < count:  # a few long videos: their spans are all that can be held out
        groups = {index: [index] for index in range(len(samples))}
    members = list(groups.values())
    order = np.random.default_rng(seed).permutation(len(members))
    totals, held = Counter(sample.label for sample in samples), [Counter[str]() for _ in range(count)]
    folds = np.zeros(len(samples), int)
    for group in sorted((members[index] for index in order), key=len, reverse=True):
        labels = [samples[index].label for index in group]
        crowding = [(sum(fold[label] / totals[label] ** 2 for label in labels), fold.total()) for fold in held]
        folds[group] = emptiest = crowding.index(min(crowding))
        held[emptiest].update(labels)
    return folds


def _each_class_has_two_subjects(samples: Sequence[Sample]) -> bool:
    """If not, holding a person out would take a whole class away from a network."""
    pairs = {(sample.label, sample.subject or sample.file) for sample in samples if sample.label != OTHER}
    return min(Counter(label for label, _ in pairs).values(), default=2) > 1
