"""This module fits the `classic` recipe."""

from collections.abc import Sequence
from copy import copy

from wardsight.perception.finders import REGIONS
from wardsight.recipes.classic.as_written import regions_as_written
from wardsight.recipes.classic.fit_person_classifier import fit_person_classifier
from wardsight.recipes.classic.settings import ClassicSettings
from wardsight.runtime.run import Run
from wardsight.training.clips import check_counts, prepare_clips
from wardsight.training.datasets.samples import Sample, classes_of
from wardsight.training.encoded_tracks import encode_clips
from wardsight.training.framewise import fit_framewise, framewise_examples
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import training_record
from wardsight.training.views import VIEWS
from wardsight.training.whole_clips import check_trimmed


def fit(samples: Sequence[Sample], settings: ClassicSettings, run: Run) -> Fitted:
    """Train the person classifier, describe the regions that it accepts, and fit the action classifier on them."""
    check_counts(samples, classes_of(samples))
    if settings.as_written:
        check_trimmed(samples)
    regions = regions_as_written() if settings.as_written else REGIONS
    person_classifier, facts = fit_person_classifier(samples, regions, run)
    finder = settings.model_class.finder_with(person_classifier)
    classes, clips, errors = prepare_clips(samples, finder, VIEWS[:1], run)
    model = settings.model_class(classes, settings.moment, person_classifier)
    encodings = encode_clips(clips, model.crop_encoder, run.progress)
    examples = framewise_examples(clips, classes, encodings, settings.as_written)
    figures = fit_framewise(model, copy(model), clips, examples, encodings, settings, run, settings.as_written)
    return Fitted(model, training_record(samples, clips, classes, run.seed, 0, figures, facts | model.facts), errors)


TRAINER = Trainer(fit)
