"""Fitting the `flunet` recipe.

The dense layers learn from cached activations; with the paper's schedule, the convolutions are then tuned too. A twin
learns without one fold of the people, on whom it is calibrated and measured.
"""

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
from wardsight.recipes.flunet.model import FluNetModel, Streams, input_2d, input_3d
from wardsight.recipes.flunet.settings import FluNetSettings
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

FOLDS, WINDOWS, MOST_WINDOWS = 5, 5, 4000
"""The dense layers learn from `WINDOWS` for each clip."""
DENSE_ROWS, DENSE_STEPS = 128, 600
PAPER_ROWS, PAPER_EPOCHS, PAPER_RATES = 16, 50, (1e-4, 5e-4)


def fit(samples: Sequence[Sample], settings: FluNetSettings, run: Run) -> Fitted:
    torch.manual_seed(run.seed)
    fitter = _Fitter(settings, run)
    classes, clips, errors = prepare_clips(samples, finder_for(settings.subject), VIEWS[:1], run, FOLDS)
    encodings = encode_clips(clips, settings.architecture.crop_encoder(fitter.trunk_3d), run.progress, groups_in)
    examples = localise_encoded(clips, classes, encodings, slice(SUM_VALUES, None, 3))

    drawer, rng = WindowSampler(examples, encodings, settings.frames // GROUP), np.random.default_rng(run.seed)
    windows = [drawer.draw(rng) for _ in range(int(np.clip(WINDOWS * len(clips), 200, MOST_WINDOWS)))]
    pooled = fitter.pooled(windows, classes)
    unseen = np.array([window.example.clip.fold == 0 for window in windows])
    most = np.flatnonzero(~unseen | unseen.all())
    twin = fitter.model(
        classes, [windows[row] for row in most], [part[most] for part in pooled], encodings, "most people"
    )
    calibration, figures = calibrate_on_held_out(
        twin, [clip for clip in clips if not clip.fold], examples, run.progress
    )
    model = fitter.model(classes, windows, pooled, encodings, "everyone")
    model.calibration, facts = calibration, {"features_kept": model.perceptron.kept}
    return Fitted(model, training_record(samples, clips, classes, run.seed, fitter.steps, figures, facts), errors)


class _Fitter:
    """Holds the pretrained networks. A pair is the 2-D stream's, and then the 3-D stream's."""

    def __init__(self, settings: FluNetSettings, run: Run) -> None:
        self._settings, self._run, architecture = settings, run, settings.architecture
        trunk_2d, layers_2d = architecture.split_2d(backbone(architecture.backbone, True, settings.weights))
        trunk_3d, layers_3d = architecture.split_3d(backbone(architecture.inflated, True, settings.inflated_weights))
        self.trunk_2d, self.trunk_3d = (
            architecture.trunk_2d(stored_tensors(trunk_2d)),
            architecture.trunk_3d(stored_tensors(trunk_3d)),
        )
        with torch.no_grad():
            shape_2d = trunk_2d.eval()(torch.zeros(1, SIDE, SIDE, 3)).shape[1:]
            channels, *grid = trunk_3d.eval()(torch.zeros(1, GROUP, SIDE, SIDE, 3)).shape[1:]
        self._layers, self._shapes = (layers_2d, layers_3d), (shape_2d, (channels, architecture.frames // GROUP, *grid))
        self.steps = 0

    @torch.no_grad()
    def pooled(
        self, windows: Sequence[LabelledWindow], classes: Classes, streams: Sequence[Stream] = ()
    ) -> list[torch.Tensor]:
        """What each stream's dense layers read: by the pretrained convolutions, unless streams are given."""
        streams, pooled = streams or self._streams(classes), list[list[torch.Tensor]](([], []))
        firsts = range(0, len(windows), PAPER_ROWS)
        for first in tracked(firsts, len(firsts), "Running the streams", self._run.progress):
            for deep, stream in enumerate(streams):
                with mixed_precision():
                    rows = stream.pooled(torch.from_numpy(self._inputs(windows[first : first + PAPER_ROWS], deep)))
                pooled[deep].append(rows.to(torch.bfloat16 if precision() == "bf16" else torch.float32))
        return [torch.cat(rows) for rows in pooled]

    def model(
        self,
        classes: Classes,
        windows: Sequence[LabelledWindow],
        pooled: Sequence[torch.Tensor],
        encodings: EncodedTracks,
        whom: str,
    ) -> FluNetModel:
        settings, run, streams = self._settings, self._run, self._streams(classes)
        truths, examples = np.array([each.label for each in windows]), list(dict.fromkeys(w.example for w in windows))
        for deep, stream in enumerate(streams):
            self._train_dense(
                stream, stream.start_from(pooled[deep]), truths, f"Training the {2 + deep}-D stream on {whom}"
            )
        if settings.schedule == "paper":
            for deep, stream in enumerate(streams):
                self._tune(stream, deep, examples, encodings, f"Tuning the {2 + deep}-D stream on {whom}")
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
            settings.architecture.head(bool(deep), len(classes), self._shapes[deep], stored_tensors(stream)).in_torch()
            for deep, stream in enumerate(streams)
        )
        fused = Streams(settings.architecture, self.trunk_2d, self.trunk_3d, head_2d, head_3d)
        return FluNetModel(classes, fused, perceptron, settings.fusion)

    def _streams(self, classes: Classes) -> list[Stream]:
        torch.manual_seed(self._run.seed)
        pairs = zip(deepcopy(self._layers), self._shapes, strict=True)
        return [stream_of(layers, shape, len(classes)).eval() for layers, shape in pairs]

    def _train_dense(self, stream: Stream, values: torch.Tensor, truths: Ints, stage: str) -> None:
        """values: the first dense layer's, which stays as it is."""
        rest, rows = nn.Sequential(nn.Dropout(0.2), stream.second, stream.classifier), values.numpy()
        self.steps = DENSE_STEPS if self._settings.schedule == "paper" else self._settings.steps or DENSE_STEPS

        def batch_at(step: int) -> tuple[Floats, Ints]:
            chosen = np.random.default_rng([self._run.seed, step]).integers(len(rows), size=DENSE_ROWS)
            return rows[chosen], truths[chosen]

        schedule = Schedule(self.steps, 2e-3, decay=1.0)
        train([rest], batch_at, lambda _, batch: _loss(rest, batch), schedule, stage, self._run)

    def _tune(
        self, stream: Stream, deep: int, examples: Sequence[Example], encodings: EncodedTracks, stage: str
    ) -> None:
        drawer, epoch = (
            WindowSampler(examples, encodings, self._settings.frames // GROUP),
            -(-len(examples) // PAPER_ROWS),
        )
        self.steps = self._settings.steps or PAPER_EPOCHS * epoch

        def batch_at(step: int) -> tuple[Floats, Ints]:
            rng = np.random.default_rng([self._run.seed, step])
            windows = [drawer.draw(rng) for _ in range(PAPER_ROWS)]
            return self._inputs(windows, deep), np.array([window.label for window in windows])

        schedule = Schedule(self.steps, PAPER_RATES[deep], shape="plateau", epoch=epoch)
        classes = stream.classes
        train([stream], batch_at, lambda _, batch: _loss(stream, batch, classes), schedule, stage, self._run)

    def _inputs(self, windows: Sequence[LabelledWindow], deep: int) -> Floats:
        if deep:
            return np.stack([input_3d(window.groups, window.mirrored, self._shapes[1]) for window in windows])
        return self.trunk_2d(np.stack([input_2d(window.groups, window.mirrored) for window in windows]))


def _loss(network: nn.Module, batch: tuple[Floats, Ints], classes: int | None = None) -> torch.Tensor:
    logits = network(tensor_for(network, batch[0]))[:, :classes].float()
    return functional.cross_entropy(logits, tensor_for(network, batch[1]), label_smoothing=0.1)


TRAINER = Trainer(fit, (*SelectorSettings.model_fields, "fusion"), choose_subject)
