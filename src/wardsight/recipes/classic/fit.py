"""This module fits the `classic` recipe."""

from collections.abc import Sequence
from copy import copy

from wardsight.recipes.classic.fit_person_classifier import fit_person_classifier
from wardsight.recipes.classic.model import ENCODER, ClassicModel, finder_with
from wardsight.recipes.classic.settings import ClassicSettings
from wardsight.runtime.run import Run
from wardsight.training.clips import check_counts, prepare_clips
from wardsight.training.datasets.samples import Sample, classes_of
from wardsight.training.encoded_tracks import encode_clips, localise_encoded
from wardsight.training.framewise import fit_framewise
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import training_record
from wardsight.training.views import VIEWS


def fit(samples: Sequence[Sample], settings: ClassicSettings, run: Run) -> Fitted:
    """Train the person classifier, describe the regions that it accepts, and fit the action classifier on them."""
    check_counts(samples, classes_of(samples))
    person_classifier, facts = fit_person_classifier(samples, run)
    classes, clips, errors = prepare_clips(samples, finder_with(person_classifier), VIEWS[:1], run)
    model = ClassicModel(classes, settings.moment, person_classifier)
    encodings = encode_clips(clips, ENCODER, run.progress)
    examples = localise_encoded(clips, classes, encodings)
    figures = fit_framewise(model, copy(model), clips, examples, encodings, settings, run)
    return Fitted(model, training_record(samples, clips, classes, run.seed, 0, figures, facts | model.facts), errors)


TRAINER = Trainer(fit)
