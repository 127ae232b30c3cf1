"""This module fits the `flunet` recipe.

The dense layers learn from cached activations; with the paper's schedule, the convolutions are then tuned too. A
validation model learns without one fold of the people, on whom it is calibrated and measured.
"""

import math
from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wardsight.actions.decisions import Classes
from wardsight.actions.features.motion import GROUP, SIDE
from wardsight.actions.networks.backbones import backbone
from wardsight.actions.networks.mixed_precision import mixed_precision
from wardsight.actions.networks.streams import Stream
from wardsight.actions.networks.trained import stored_tensors
from wardsight.actions.selector_settings import SelectorSettings
from wardsight.actions.subjects import finder_for
from wardsight.core.arrays import Floats, Ints
from wardsight.recipes.flunet.architecture import SUM_VALUES, stream_of
from wardsight.recipes.flunet.fit_as_written import fit_as_written
from wardsight.recipes.flunet.model import FluNetModel, Streams, input_2d, input_3d
from wardsight.recipes.flunet.settings import FIT, FluNetSettings
from wardsight.recipes.flunet.windows import LabelledWindow, WindowSampler, groups_in
from wardsight.runtime.engine import precision
from wardsight.runtime.progress import tracked
from wardsight.runtime.run import Run
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.folds import groups_of
from wardsight.training.datasets.samples import Sample
from wardsight.training.encoded_tracks import EncodedTracks, encode_clips, localise_encoded
from wardsight.training.estimators import fit_classifier
from wardsight.training.examples import Example
from wardsight.training.learner import Schedule
from wardsight.training.loop import tensor_for, train
from wardsight.training.selectors import fit_selector
from wardsight.training.subjects import choose_subject
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import calibrate_on_held_out, training_record
from wardsight.training.views import VIEWS


def fit(samples: Sequence[Sample], settings: FluNetSettings, run: Run) -> Fitted:
    """Train the validation model and calibrate by it, and then train the model that is kept on everyone."""
    if settings.as_written:
        return fit_as_written(samples, settings, run)
    torch.manual_seed(run.seed)
    fitter = _Fitter(settings, run)
    classes, clips, errors = prepare_clips(samples, finder_for(settings.subject), VIEWS[:1], run, FIT.folds)
    encodings = encode_clips(clips, settings.architecture.crop_encoder(fitter.trunk_3d), run.progress, groups_in)
    examples = localise_encoded(clips, classes, encodings, slice(SUM_VALUES, None, 3))

    sampler = WindowSampler(examples, encodings, settings.frames // GROUP)
    rng = np.random.default_rng(run.seed)
    count = int(np.clip(FIT.windows_per_clip * len(clips), FIT.min_windows, FIT.max_windows))
    windows = [sampler.draw(rng) for _ in range(count)]
    pooled = fitter.pooled(windows, classes)
    unseen = np.array([window.example.clip.fold == 0 for window in windows])
    training_rows = np.flatnonzero(~unseen | unseen.all())
    validation_model = fitter.model(
        classes,
        [windows[row] for row in training_rows],
        [part[training_rows] for part in pooled],
        encodings,
        "most people",
    )
    calibration, figures = calibrate_on_held_out(
        validation_model, [clip for clip in clips if not clip.fold], examples, run.progress
    )
    model = fitter.model(classes, windows, pooled, encodings, "everyone")
    model.calibration = calibration
    facts = {"features_kept": model.perceptron.kept}
    return Fitted(model, training_record(samples, clips, classes, run.seed, fitter.steps, figures, facts), errors)


class _Fitter:
    """The fitter holds the pretrained networks. In each of its pairs, the 2-D stream comes before the 3-D one."""

    def __init__(self, settings: FluNetSettings, run: Run) -> None:
        self._settings = settings
        self._run = run
        architecture = settings.architecture
        trunk_2d, layers_2d = architecture.split_2d(backbone(architecture.backbone, True, settings.weights))
        trunk_3d, layers_3d = architecture.split_3d(backbone(architecture.inflated, True, settings.inflated_weights))
        self.trunk_2d = architecture.trunk_2d(stored_tensors(trunk_2d))
        self.trunk_3d = architecture.trunk_3d(stored_tensors(trunk_3d))
        with torch.no_grad():
            shape_2d = trunk_2d.eval()(torch.zeros(1, SIDE, SIDE, 3)).shape[1:]
            channels, *grid = trunk_3d.eval()(torch.zeros(1, GROUP, SIDE, SIDE, 3)).shape[1:]
        self._layers = (layers_2d, layers_3d)
        self._shapes = (shape_2d, (channels, architecture.frames // GROUP, *grid))
        self.steps = 0

    @torch.no_grad()
    def pooled(
        self, windows: Sequence[LabelledWindow], classes: Classes, streams: Sequence[Stream] = ()
    ) -> list[torch.Tensor]:
        """Return what each stream's dense layers read, by the pretrained convolutions unless streams are given."""
        streams = streams or self._streams(classes)
        pooled = list[list[torch.Tensor]](([], []))
        firsts = range(0, len(windows), FIT.paper_batch_size)
        for first in tracked(firsts, len(firsts), "Running the streams", self._run.progress):
            for is_3d, stream in enumerate(streams):
                with mixed_precision():
                    rows = stream.pooled(
                        torch.from_numpy(self._inputs(windows[first : first + FIT.paper_batch_size], is_3d))
                    )
                pooled[is_3d].append(rows.to(torch.bfloat16 if precision() == "bf16" else torch.float32))
        return [torch.cat(rows) for rows in pooled]

    def model(
        self,
        classes: Classes,
        windows: Sequence[LabelledWindow],
        pooled: Sequence[torch.Tensor],
        encodings: EncodedTracks,
        people_named: str,
    ) -> FluNetModel:
        """Train both streams, the selector and the perceptron on these windows. `people_named` is for progress."""
        settings = self._settings
        run = self._run
        streams = self._streams(classes)
        truths = np.array([each.label for each in windows])
        examples = list(dict.fromkeys(w.example for w in windows))
        for is_3d, stream in enumerate(streams):
            self._train_dense(
                stream,
                stream.initialise_by_pca(pooled[is_3d]),
                truths,
                f"Training the {2 + is_3d}-D stream on {people_named}",
            )
        if settings.schedule == "paper":
            for is_3d, stream in enumerate(streams):
                self._tune(stream, is_3d, examples, encodings, f"Tuning the {2 + is_3d}-D stream on {people_named}")
            pooled = self.pooled(windows, classes, streams)

        with torch.no_grad():
            outputs = [
                stream.from_first(stream.first(own.float())) for stream, own in zip(streams, pooled, strict=True)
            ]
        rows = torch.cat([each[:, len(classes) :] for each in outputs], 1).numpy()
        selector = fit_selector(
            settings, rows, truths, groups_of([each.example.clip.sample for each in windows]), run.seed
        )
        perceptron = fit_classifier("perceptron", rows, truths, len(classes), run.seed, selector)
        head_2d, head_3d = (
            settings.architecture.head(
                bool(is_3d), len(classes), self._shapes[is_3d], stored_tensors(stream)
            ).in_torch()
            for is_3d, stream in enumerate(streams)
        )
        fused = Streams(settings.architecture, self.trunk_2d, self.trunk_3d, head_2d, head_3d)
        return FluNetModel(classes, fused, perceptron, settings.fusion)

    def _streams(self, classes: Classes) -> list[Stream]:
        torch.manual_seed(self._run.seed)
        pairs = zip(deepcopy(self._layers), self._shapes, strict=True)
        return [stream_of(layers, shape, len(classes)).eval() for layers, shape in pairs]

    def _train_dense(self, stream: Stream, values: torch.Tensor, truths: Ints, stage: str) -> None:
        """Train the layers after the first dense one, whose output is `values` and which stays as it is."""
        rest = nn.Sequential(nn.Dropout(FIT.input_dropout), stream.second, stream.classifier)
        rows = values.numpy()
        self.steps = FIT.steps if self._settings.schedule == "paper" else self._settings.steps or FIT.steps

        def batch_at(step: int) -> tuple[Floats, Ints]:
            chosen = np.random.default_rng([self._run.seed, step]).integers(len(rows), size=FIT.batch_size)
            return rows[chosen], truths[chosen]

        schedule = Schedule(self.steps, FIT.learning_rate, decay=FIT.weight_decay)
        train([rest], batch_at, lambda _, batch: _loss(rest, batch), schedule, stage, self._run)

    def _tune(
        self, stream: Stream, is_3d: int, examples: Sequence[Example], encodings: EncodedTracks, stage: str
    ) -> None:
        """Tune one whole stream, convolutions included, on freshly drawn windows."""
        sampler = WindowSampler(examples, encodings, self._settings.frames // GROUP)
        epoch = math.ceil(len(examples) / FIT.paper_batch_size)
        self.steps = self._settings.steps or FIT.paper_epochs * epoch

        def batch_at(step: int) -> tuple[Floats, Ints]:
            rng = np.random.default_rng([self._run.seed, step])
            windows = [sampler.draw(rng) for _ in range(FIT.paper_batch_size)]
            return self._inputs(windows, is_3d), np.array([window.label for window in windows])

        schedule = Schedule(self.steps, FIT.paper_learning_rates[is_3d], shape="plateau", epoch=epoch)
        classes = stream.classes
        train([stream], batch_at, lambda _, batch: _loss(stream, batch, classes), schedule, stage, self._run)

    def _inputs(self, windows: Sequence[LabelledWindow], is_3d: int) -> Floats:
        if is_3d:
            return np.stack([input_3d(window.groups, window.mirrored, self._shapes[1]) for window in windows])
        return self.trunk_2d(np.stack([input_2d(window.groups, window.mirrored) for window in windows]))


def _loss(network: nn.Module, batch: tuple[Floats, Ints], classes: int | None = None) -> torch.Tensor:
    logits = network(tensor_for(network, batch[0]))[:, :classes].float()
    return functional.cross_entropy(logits, tensor_for(network, batch[1]), label_smoothing=FIT.label_smoothing)


TRAINER = Trainer(fit, (*SelectorSettings.model_fields, "fusion"), choose_subject)
