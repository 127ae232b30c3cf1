"""Labelled data holds the rows that a command uses, and remembers the rest, which still tell what happened."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from wardsight.training.datasets.samples import Sample


@dataclass(frozen=True)
class LabelledData:
    """This is a data set after inspection and after `--classes`.

    samples: the rows to train on and to test. unreadable: a line for each file that was left out.
    left_out: the other rows of those samples' files, such as those of the classes that were not asked for.
    classes: the classes that were asked for, or None for all.
    """

    samples: list[Sample]
    unreadable: list[str]
    left_out: list[Sample]
    classes: frozenset[str] | None

    def partly_tested(self, test: Collection[Sample]) -> set[str]:
        """Return the recordings of which some part belongs to training, when these rows are tested."""
        tested = set(test)
        sides = {(sample.recording, sample.test) for sample in tested}
        untested = [sample for sample in self.samples if sample not in tested]
        untested += [sample for sample in self.left_out if (sample.recording, sample.test) not in sides]
        return {sample.recording for sample in untested}


def rows_left_out(rows: Sequence[Sample], kept: Sequence[Sample]) -> list[Sample]:
    """Return the rows that are not among those kept, but label the same files. They get those files' digests."""
    digests = {sample.file: sample.digest for sample in kept}
    labelled = {(sample.file, sample.label, sample.span) for sample in kept}
    return [
        replace(row, digest=digests[row.file])
        for row in rows
        if row.file in digests and (row.file, row.label, row.span) not in labelled
    ]
