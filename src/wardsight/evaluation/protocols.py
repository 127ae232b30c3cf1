"""A protocol splits a data set into what is trained on and what is tested."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from wardsight.core.arrays import Bools, Ints
from wardsight.core.errors import InputError
from wardsight.core.labels import clean_label
from wardsight.training.datasets.folds import groups_of, split_groups
from wardsight.training.datasets.samples import Sample

PROTOCOLS = ("split", "folds", "leave-one-out", "cohort", "random")
MIN_PICTURES_FOR_RANDOM = 30
"""With fewer pictures of a class, a tenth of them says too little."""


@dataclass(frozen=True)
class Split:
    """A split is one named division of the samples."""

    name: str
    train: list[Sample]
    test: list[Sample]


@dataclass(frozen=True)
class Protocol:
    """A protocol says how to hold rows out for testing. Wrong values raise `InputError`.

    name: one of `PROTOCOLS`. By default `cohort` if one is named, else the data's own split if any, else `folds`;
        but `random` for many pictures of unnamed people.
    cohort: an attribute, whose values are each tested in turn, or `attribute=value`.
    repeats, test_share: of `random`. The share is 0.2 of clips and 0.1 of pictures by default.
    mix_people: let a person lie on both sides, as some papers do. A video never does.
    without_test: leave out the rows marked `test`, which the protocols other than `split` would use like any.
    """

    name: str | None = None
    folds: int = 4
    cohort: str | None = None
    repeats: int = 5
    test_share: float | None = None
    mix_people: bool = False
    without_test: bool = False

    def __post_init__(self) -> None:
        if self.name not in (None, *PROTOCOLS):
            raise InputError(f"{self.name}: no such protocol; there are {', '.join(PROTOCOLS)}")
        if self.folds < 2 or self.repeats < 1:
            raise InputError("a protocol needs two folds or more, and one repeat or more")
        if not (self.test_share is None or 0 < self.test_share < 1):
            raise InputError("give a test share between 0 and 1, such as 0.2")
        if self.name and (self.name == "cohort") != bool(self.cohort):
            raise InputError("the cohort protocol goes with --cohort, such as --cohort view or --cohort view=left")

    def name_for(self, samples: Sequence[Sample]) -> str:
        """Return the protocol's name, or the one that suits these samples if it has none."""
        has_split = len({sample.test for sample in samples}) == 2 and not self.without_test
        plenty = min(Counter(sample.label for sample in samples).values(), default=0) >= MIN_PICTURES_FOR_RANDOM
        drawn = (
            plenty and self.folds == Protocol.folds and all(sample.still and not sample.subject for sample in samples)
        )
        return self.name or ("cohort" if self.cohort else "split" if has_split else "random" if drawn else "folds")

    def splits(self, samples: Sequence[Sample], seed: int) -> list[Split]:
        """Divide the samples. Raises `InputError` if a side of a split would be empty."""
        rows = [sample for sample in samples if not (sample.test and self.without_test)]
        splits = [
            Split(name, list(compress(rows, train)), list(compress(rows, test)))
            for name, train, test in self._masks(rows, seed)
        ]
        if empty := [split for split in splits if not (split.train and split.test)]:
            raise InputError(f"{empty[0].name}: there are no rows to {'test' if empty[0].train else 'train on'}")
        return splits

    def _masks(self, rows: Sequence[Sample], seed: int) -> Iterator[tuple[str, Bools, Bools]]:
        name = self.name_for(rows)
        marked = np.array([sample.test for sample in rows], bool)
        groups = groups_of(rows, by_subject=not self.mix_people)
        if name == "split":
            yield "the data's own split", ~marked, marked
            return
        if groups.max(initial=0) < 1:
            what = "video" if len({sample.recording for sample in rows}) < 2 else "person"
            raise InputError(f"all the rows share one {what}, so none can be held out")
        if name == "folds":
            yield from self._folds(rows, groups, seed)
        elif name == "leave-one-out":
            if unnamed := next((sample for sample in rows if not sample.subject), None):
                raise InputError(f"leaving one person out needs a subject in every row, and {unnamed.file} has none")
            if self.mix_people:
                raise InputError("leaving one person out keeps people apart; leave out --mix-people")
            for group in np.unique(groups):
                people = {str(row.subject) for row in compress(rows, groups == group)}
                yield " and ".join(sorted(people)), groups != group, groups == group
        elif name == "random":
            share = self.test_share or (0.1 if rows[0].still else 0.2)
            for repeat in range(self.repeats):
                test = split_groups(rows, groups, [1 - share, share], [seed, repeat]) == 1
                if not test.any():  # every group is larger than the share
                    test = groups == repeat % (groups.max() + 1)
                yield f"repeat {repeat + 1}", ~test, test
        else:
            yield from self._cohorts(rows, groups, marked, seed)

    def _folds(self, rows: Sequence[Sample], groups: Ints, seed: int) -> Iterator[tuple[str, Bools, Bools]]:
        folds = split_groups(rows, groups, [1] * min(self.folds, groups.max() + 1), seed)
        for number, fold in enumerate(np.unique(folds), 1):
            yield f"fold {number}", folds != fold, folds == fold

    def _cohorts(
        self, rows: Sequence[Sample], groups: Ints, marked: Bools, seed: int
    ) -> Iterator[tuple[str, Bools, Bools]]:
        attribute, _, wanted = map(clean_label, str(self.cohort).partition("="))
        values = np.array([dict(sample.cohorts).get(attribute, "") for sample in rows])
        present = sorted(set(values.tolist()) - {""})
        if len(present) < 2:
            known = sorted({name for sample in rows for name, _ in sample.cohorts})
            raise InputError(f"{attribute}: no cohort column with two values; the columns are: {', '.join(known)}")
        if wanted and wanted not in present:
            raise InputError(f"{attribute}: has no value {wanted!r}; it has {', '.join(present)}")
        for value in [wanted] if wanted else present:
            name = f"{attribute} = {value}"
            train = (values != value) & (values != "")
            test = values == value
            if not set(groups[train]) & set(groups[test]):
                yield name, train, test
            elif (test & marked).any() and (train & ~marked).any() and not set(groups[marked]) & set(groups[~marked]):
                yield name, train & ~marked, test & marked
            else:
                folds = [(fold, train & rest, test & held) for fold, rest, held in self._folds(rows, groups, seed)]
                yield from ((f"{name}, {fold}", rest, held) for fold, rest, held in folds if held.any())
