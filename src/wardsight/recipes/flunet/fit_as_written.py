"""This module fits Flu-Net as its paper's section 4.2 describes: both streams are tuned whole, by plain Adam.

A validation model learns without one fold of the people. The swarm's population is chosen on them, where the paper
appears to choose it on its test set, and the model that is kept is calibrated and measured by them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from wardsight.actions.bouts import LONGEST
from wardsight.actions.classifiers import Classifier
from wardsight.actions.networks.trained import TrainedNetwork, stored_tensors
from wardsight.actions.subjects import finder_for
from wardsight.core.arrays import Bools, Floats, Ints
from wardsight.core.errors import InputError
from wardsight.recipes.flunet.as_written import I3D_NAME, ClipFluNetModel, stream_input
from wardsight.recipes.flunet.settings import FIT, FluNetSettings
from wardsight.runtime.progress import tracked
from wardsight.runtime.run import Run
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.folds import groups_of
from wardsight.training.datasets.samples import Sample
from wardsight.training.encoded_tracks import encode_clips
from wardsight.training.epochs import Epochs
from wardsight.training.estimators import fit_classifier
from wardsight.training.learner import Schedule
from wardsight.training.loop import tensor_for, train
from wardsight.training.selectors import fit_selector
from wardsight.training.trainer import Fitted
from wardsight.training.validation import calibrate_on_held_out, training_record
from wardsight.training.views import VIEWS
from wardsight.training.whole_clips import check_trimmed, output_indices, whole_clip_examples


def fit_as_written(samples: Sequence[Sample], settings: FluNetSettings, run: Run) -> Fitted:
    """Train on every clip and on its mirror copy, which the paper's data holds."""
    check_trimmed(samples)
    if settings.inflated == I3D_NAME and not settings.inflated_weights:
        raise InputError("inflated_weights: I3D needs its Kinetics weights, as a safetensors file")
    architecture = settings.clip_architecture
    _pretrained_stream(settings, False, 2)  # a backbone that cannot be had is named before the clips are read
    classes, clips, errors = prepare_clips(samples, finder_for(settings.subject), VIEWS[:1], run, FIT.folds)
    examples = whole_clip_examples(clips)
    encodings = encode_clips(clips, architecture.crop_encoder, run.progress, _as_one_group)
    truths, outputs = output_indices(examples, classes)
    rows = [encodings[example.clip, example.person].rows[0] for example in examples]
    fitter = _Fitter(
        rows, truths.repeat(2), groups_of([clip.sample for clip in clips]).repeat(2), outputs, settings, run
    )

    unseen = np.repeat([clip.fold == 0 for clip in clips], 2)
    most = ~unseen | unseen.all()
    streams, features = fitter.streams(most, "most people")
    populations = [settings.population] if "population" in settings.model_fields_set else FIT.paper_populations
    perceptrons = {population: fitter.perceptron(features, most, population) for population in populations}
    population = max(
        perceptrons, key=lambda each: np.mean(perceptrons[each](features[unseen]).argmax(1) == fitter.truths[unseen])
    )
    validation_model = ClipFluNetModel(
        classes, outputs, architecture, streams, perceptrons[population], settings.fusion
    )
    calibration, figures = calibrate_on_held_out(
        validation_model, [clip for clip in clips if not clip.fold], examples, run.progress
    )

    everyone = np.ones_like(unseen)
    streams, features = fitter.streams(everyone, "everyone")
    perceptron = fitter.perceptron(features, everyone, population)
    model = ClipFluNetModel(classes, outputs, architecture, streams, perceptron, settings.fusion)
    model.calibration = calibration
    facts = {"features_kept": perceptron.kept, "population": population}
    steps = fitter.schedule(False, len(everyone)).steps
    return Fitted(model, training_record(samples, clips, classes, run.seed, steps, figures, facts), errors)


def _as_one_group(kept: list[int]) -> list[tuple[int, ...]]:
    return [tuple(tick for tick in kept if tick < kept[0] + LONGEST)] if kept else []


def _pretrained_stream(settings: FluNetSettings, is_3d: bool, outputs: int) -> torch.nn.Module:
    weights = settings.inflated_weights if is_3d else settings.weights
    return settings.clip_architecture.stream(is_3d, outputs, pretrained=True, weights=weights)


@dataclass(frozen=True)
class _Fitter:
    """The fitter trains on some of its rows. There are two for each clip: the clip, and then its mirror copy.

    encodings: one for each clip. truths, people: one for each row.
    """

    encodings: Sequence[Floats]
    truths: Ints
    people: Ints
    outputs: int
    settings: FluNetSettings
    run: Run

    def schedule(self, is_3d: bool, rows: int) -> Schedule:
        """Return the schedule of one stream, whose rate is halved when the training loss stalls."""
        epoch = math.ceil(rows / FIT.paper_batch_size)
        steps = self.settings.steps or FIT.paper_epochs * epoch
        rate = FIT.paper_learning_rates[is_3d]
        return Schedule(steps, rate, shape="plateau", epoch=epoch, max_gradient_norm=math.inf)

    def streams(self, chosen: Bools, people_named: str) -> tuple[list[TrainedNetwork], Floats]:
        """Tune both streams on the chosen rows. Return them, and their features of all the rows, side by side."""
        streams = [self._tuned(is_3d, np.flatnonzero(chosen), people_named) for is_3d in (False, True)]
        rows = tracked(range(len(chosen)), len(chosen), "Running the streams", self.run.progress)
        features = [
            np.concatenate(
                [own(self._inputs([row], bool(is_3d)))[0, self.outputs :] for is_3d, own in enumerate(streams)]
            )
            for row in rows
        ]
        return streams, np.array(features)

    def perceptron(self, features: Floats, chosen: Bools, population: int) -> Classifier:
        """Select features by a swarm of this size, and fit the perceptron on them."""
        rows, truths = features[chosen], self.truths[chosen]
        settings = self.settings.model_copy(update={"population": population})
        selector = fit_selector(settings, rows, truths, self.people[chosen], self.run.seed, as_written=True)
        return fit_classifier("perceptron", rows, truths, self.outputs, self.run.seed, selector)

    def _tuned(self, is_3d: bool, rows: Ints, people_named: str) -> TrainedNetwork:
        torch.manual_seed(self.run.seed)
        stream = _pretrained_stream(self.settings, is_3d, self.outputs)
        epochs = Epochs(len(rows), FIT.paper_batch_size, self.run.seed)

        def batch_at(step: int) -> tuple[Floats, Ints]:
            batch = rows[epochs.at(step)]
            return self._inputs(batch.tolist(), is_3d), self.truths[batch]

        def loss(_: int, batch: tuple[Floats, Ints]) -> torch.Tensor:
            logits = stream(tensor_for(stream, batch[0]))[:, : self.outputs].float()
            return functional.cross_entropy(logits, tensor_for(stream, batch[1]))

        stage = f"Tuning the {2 + is_3d}-D stream on {people_named}"
        train([stream], batch_at, loss, self.schedule(is_3d, len(rows)), stage, self.run)
        return self.settings.clip_architecture.network(is_3d, self.outputs, stored_tensors(stream)).in_torch()

    def _inputs(self, rows: Sequence[int], is_3d: bool) -> Floats:
        inputs = [stream_input(self.encodings[row // 2], is_3d)[..., :: -1 if row % 2 else 1, :] for row in rows]
        return np.array(inputs, np.float32)
