"""Labelled pictures are read and put into folds here, for the recipes that learn from pictures."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.actions.training_record import FalseEvents, HeldOut, TrainingRecord
from wardsight.core.arrays import Floats, Ints
from wardsight.core.errors import InputError
from wardsight.core.frame import relit
from wardsight.perception.picture import Picture
from wardsight.runtime.progress import in_parallel
from wardsight.runtime.run import Run
from wardsight.sources.pictures import read_picture
from wardsight.sources.source import Source
from wardsight.training.clips import check_counts
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.samples import Sample, classes_of


@dataclass(frozen=True)
class TrainingPictures:
    """These are the readable pictures of a training.

    labels, folds: each sample's class index and fold. errors: a line for each picture that could not be read.
    """

    classes: Classes
    samples: list[Sample]
    labels: Ints
    folds: Ints
    errors: list[str]

    def training_record(
        self, held: Ints, probabilities: Floats, run: Run, steps: int, facts: Mapping[str, float]
    ) -> TrainingRecord:
        """Return the record of the training, for `model.json`.

        probabilities: (rows, classes) for the samples at the indices `held`, each by a model that had not seen it.
        """
        names = self.classes.names
        truths = self.labels[held]
        answers = np.array([names.index(self.classes.label(row)) for row in probabilities])
        recall = {names[label]: float(np.mean(answers[truths == label] == label)) for label in np.unique(truths)}

        def false_events(wrong: Ints) -> dict[str, FalseEvents]:
            return {name: FalseEvents(events=int(sum(wrong == i)), person_hours=0) for i, name in enumerate(names) if i}

        figures = HeldOut(
            accuracy=float(np.mean(answers == truths)),
            balanced_accuracy=float(np.mean(list(recall.values()))),
            recall=recall,
            quiet=false_events(answers[truths == 0]),
            otherwise=false_events(answers[answers != truths]),
        )
        return TrainingRecord(
            clips=Counter(sorted(sample.label for sample in self.samples)),
            subjects=len({sample.subject for sample in self.samples} - {None}),
            skipped=len(self.errors),
            seed=run.seed,
            steps=steps,
            held_out=figures,
            facts=dict(facts),
        )


def prepare_pictures[T](
    samples: Sequence[Sample], read: Callable[[Picture], T], folds: int, run: Run
) -> tuple[TrainingPictures, list[T]]:
    """Read the samples. Return the readable ones, and what `read` makes of each."""

    def attempt(sample: Sample) -> T | InputError:
        try:
            return read(picture_of(sample))
        except InputError as error:
            return error

    names = classes_of(samples)
    found = in_parallel(attempt, samples, "Reading the pictures", run.progress)
    errors = [str(each) for each in found if isinstance(each, InputError)]
    kept = [sample for sample, each in zip(samples, found, strict=True) if not isinstance(each, InputError)]
    check_counts(kept, names, "readable picture", errors)
    labels = np.array([names.index(sample.label) for sample in kept])
    pictures = TrainingPictures(Classes(names), kept, labels, inner_folds(kept, folds, run.seed), errors)
    return pictures, [each for each in found if not isinstance(each, InputError)]


def picture_of(sample: Sample, gamma: float = 1.0) -> Picture:
    """Return a labelled picture, relit by `gamma`, whose features are cached by the file's content."""
    source = Source(str(sample.file), "file", str(sample.file))
    key = sample.digest and f"{sample.digest}-picture-{gamma:g}"
    return Picture(lambda: relit(read_picture(source), gamma).pixels, sample.file, key)
