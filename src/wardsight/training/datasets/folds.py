"""Samples are divided into folds so that each person and each video lies in only one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from wardsight.core.arrays import Ints
from wardsight.core.labels import OTHER
from wardsight.training.datasets.samples import Sample


def groups_of(samples: Sequence[Sample], by_subject: bool = True) -> Ints:
    """Return a group number for each sample. Samples linked by videos or people, even indirectly, share one."""
    parents: dict[Hashable, Hashable] = {}

    def root(key: Hashable) -> Hashable:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = parents[parent]
            key = parent
        return key

    for sample in samples:
        if by_subject and sample.subject:
            parents[root(sample.recording)] = root((sample.subject,))
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(root(sample.recording), len(numbers)) for sample in samples], int)


def split_groups(samples: Sequence[Sample], groups: Ints, shares: Sequence[float], seed: int | Sequence[int]) -> Ints:
    """Return the index of each sample's part. A group lies in one part, and each part has about its share of every
    class.
    """
    by_group = defaultdict(list)
    for index, group in enumerate(groups.tolist()):
        by_group[group].append(index)
    members = [by_group[group] for group in np.random.default_rng(seed).permutation(sorted(by_group)).tolist()]
    totals = Counter(sample.label for sample in samples)
    held = [Counter[str]() for _ in shares]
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
    """Return folds for use inside a training. They hold out people if they can, or else videos, or else spans."""
    groups = groups_of(samples)
    if not _enough_groups(samples, groups, count):
        groups = groups_of(samples, by_subject=False)
    if not _enough_groups(samples, groups, count):
        groups = np.arange(len(samples))
    return split_groups(samples, groups, [1] * count, seed)


def _enough_groups(samples: Sequence[Sample], groups: Ints, count: int) -> bool:
    """Tell whether every fold gets a group, and no class lies wholly in one group."""
    pairs = {(sample.label, group) for sample, group in zip(samples, groups, strict=True) if sample.label != OTHER}
    return groups.max() + 1 >= count and min(Counter(label for label, _ in pairs).values(), default=2) > 1
