"""Fitting the `classic` recipe."""

from collections.abc import Sequence
from copy import copy

from wardsight.recipes.classic.model import LENS, ClassicModel, finder_with
from wardsight.recipes.classic.settings import ClassicSettings
from wardsight.recipes.classic.sorter import fit_sorter
from wardsight.runtime.run import Run
from wardsight.training.clips import check_counts, prepare
from wardsight.training.datasets.samples import Sample, classes_of
from wardsight.training.encoded import encode, located_by_looks
from wardsight.training.framewise import fit_framewise
from wardsight.training.heldout import account_of
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.views import VIEWS


def fit(samples: Sequence[Sample], settings: ClassicSettings, run: Run) -> Fitted:
    check_counts(samples, classes_of(samples))
    sorter, facts = fit_sorter(samples, run)
    classes, clips, errors = prepare(samples, finder_with(sorter), VIEWS[:1], run)
    model, encodings = ClassicModel(classes, settings.moment, sorter), encode(clips, LENS, run.progress)
    examples = located_by_looks(clips, classes, encodings)
    figures = fit_framewise(model, copy(model), clips, examples, encodings, settings, run)
    return Fitted(model, account_of(samples, clips, classes, run.seed, 0, figures, facts | model.facts), errors)


TRAINER = Trainer(fit)
