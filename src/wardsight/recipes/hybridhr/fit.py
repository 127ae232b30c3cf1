"""This module fits the `hybridhr` recipe.

One fold of the people scores each trial, and the best trial is the validation model that is calibrated on them. The
network that is kept is then tuned on everyone.
"""

from collections.abc import Sequence

from wardsight.actions.framewise import FramewiseSettings
from wardsight.actions.networks.backbones import backbone, split
from wardsight.actions.networks.trained import stored_tensors
from wardsight.actions.subjects import finder_for
from wardsight.recipes.hybridhr.model import HybridModel
from wardsight.recipes.hybridhr.settings import HybridSettings
from wardsight.recipes.hybridhr.tuning import Frames, Tuner
from wardsight.runtime.run import Run
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.samples import Sample
from wardsight.training.encoded_tracks import EncodedTracks, encode_clips
from wardsight.training.examples import Example
from wardsight.training.framewise import fit_framewise, framewise_examples
from wardsight.training.subjects import choose_subject
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import training_record
from wardsight.training.views import VIEWS
from wardsight.training.whole_clips import check_trimmed


def fit(samples: Sequence[Sample], settings: HybridSettings, run: Run) -> Fitted:
    """Search for hyperparameters, tune the backbone's head with them, and fit the selector and the classifier."""
    if settings.as_written:
        check_trimmed(samples)
    architecture = settings.architecture
    frozen, layers = split(
        backbone(architecture.backbone, True, settings.weights), architecture.side, architecture.tuned
    )
    classes, clips, errors = prepare_clips(samples, finder_for(architecture.subject), VIEWS[:1], run)
    trunk = architecture.trunk(stored_tensors(frozen))
    encodings = encode_clips(clips, architecture.crop_encoder(trunk), run.progress)
    examples = framewise_examples(clips, classes, encodings, settings.as_written)

    tuner = Tuner(layers, len(classes), len(clips), settings, run)
    best, trial = tuner.search(
        _frames_of([example for example in examples if example.clip.fold] or examples, encodings),
        _frames_of([example for example in examples if not example.clip.fold] or examples, encodings),
    )
    frames = _frames_of(examples, encodings)
    network = tuner.tune(best, frames)

    shape = frames[0][0].shape[1:]
    heads = (architecture.head(classes, shape, stored_tensors(each)).in_torch() for each in (network, trial))
    model, validation_model = (HybridModel(classes, architecture, settings.moment, trunk, head) for head in heads)
    figures = fit_framewise(model, validation_model, clips, examples, encodings, settings, run, settings.as_written)
    record = training_record(samples, clips, classes, run.seed, tuner.steps, figures, best | model.facts)
    return Fitted(model, record, errors)


def _frames_of(examples: Sequence[Example], encodings: EncodedTracks) -> Frames:
    tracks = [(encodings[example.clip, example.person], example) for example in examples]
    return [frame for own, example in tracks for frame in zip(own.rows, own.targets(example).tolist(), strict=True)]


TRAINER = Trainer(fit, tuple(FramewiseSettings.model_fields), choose_subject)
