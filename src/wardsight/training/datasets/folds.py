"""Sharing samples out among folds, so that a person or a video lies in one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from wardsight.core.arrays import Ints
from wardsight.core.labels import OTHER
from wardsight.training.datasets.samples import Sample


def groups_of(samples: Sequence[Sample], by_subject: bool = True) -> Ints:
    """A number for each sample, shared by all that have a video or a person in common, even at one remove."""
    leaders: dict[Hashable, Hashable] = {}

    def leader(key: Hashable) -> Hashable:
        while (above := leaders.setdefault(key, key)) != key:
            leaders[key] = leaders[above]
            key = above
        return key

    for sample in samples:
        if by_subject and sample.subject:
            leaders[leader(sample.recording)] = leader((sample.subject,))
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(leader(sample.recording), len(numbers)) for sample in samples], int)


def split_groups(samples: Sequence[Sample], groups: Ints, shares: Sequence[float], seed: int | Sequence[int]) -> Ints:
    """Each sample's part. A group lies in one part, and each part has about its share of every class."""
    by_group = defaultdict(list)
    for index, group in enumerate(groups.tolist()):
        by_group[group].append(index)
    members = [by_group[group] for group in np.random.default_rng(seed).permutation(sorted(by_group)).tolist()]
    totals, held = Counter(sample.label for sample in samples), [Counter[str]() for _ in shares]
    parts = np.zeros(len(samples), int)
    # Groups of about one size stay shuffled, so that each seed gives another split.
    for group in sorted(members, key=lambda rows: -round(np.log2(len(rows)))):
        labels = Counter(samples[index].label for index in group)
        crowding = [
            (sum(n * (part[label] + n / 2) / totals[label] ** 2 for label, n in labels.items()) / share, part.total())
            for part, share in zip(held, shares, strict=True)
        ]
        parts[group] = emptiest = crowding.index(min(crowding))
        held[emptiest].update(labels)
    return parts


def inner_folds(samples: Sequence[Sample], count: int, seed: int) -> Ints:
    """Folds for use inside a training, which hold out people if they can, or else videos, or else spans."""
    groups = groups_of(samples)
    if not _suffice(samples, groups, count):
        groups = groups_of(samples, by_subject=False)
    if not _suffice(samples, groups, count):
        groups = np.arange(len(samples))
    return split_groups(samples, groups, [1] * count, seed)


def _suffice(samples: Sequence[Sample], groups: Ints, count: int) -> bool:
    """If not, a fold would be empty, or holding one out would take a whole class away."""
    pairs = {(sample.label, group) for sample, group in zip(samples, groups, strict=True) if sample.label != OTHER}
    return groups.max() + 1 >= count and min(Counter(label for label, _ in pairs).values(), default=2) > 1
