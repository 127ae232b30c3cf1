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
from wardsight.actions.networks.trained import halved
from wardsight.actions.selector_settings import SelectorSettings
from wardsight.actions.subjects import finder_for
from wardsight.core.arrays import Floats, Ints
from wardsight.recipes.flunet.design import SUMS, stream_of
from wardsight.recipes.flunet.model import FluNetModel, Streams, deep_input, flat_input
from wardsight.recipes.flunet.settings import FluNetSettings
from wardsight.recipes.flunet.windows import Labelled, Windows, groups_in
from wardsight.runtime.engine import precision
from wardsight.runtime.progress import tracked
from wardsight.runtime.run import Run
from wardsight.training.clips import prepare
from wardsight.training.datasets.folds import groups_of
from wardsight.training.datasets.samples import Sample
from wardsight.training.encoded import Encodings, encode, located_by_looks
from wardsight.training.estimators import fit_classifier
from wardsight.training.examples import Example
from wardsight.training.heldout import account_of, calibrated
from wardsight.training.learner import Schedule
from wardsight.training.loop import beside, train
from wardsight.training.selectors import fit_selector
from wardsight.training.subjects import choose_subject
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.views import VIEWS

FOLDS, WINDOWS, MOST_WINDOWS = 5, 5, 4000
"""The dense layers learn from `WINDOWS` for each clip."""
DENSE_ROWS, DENSE_STEPS = 128, 600
PAPER_ROWS, PAPER_EPOCHS, PAPER_RATES = 16, 50, (1e-4, 5e-4)


def fit(samples: Sequence[Sample], settings: FluNetSettings, run: Run) -> Fitted:
    torch.manual_seed(run.seed)
    fitter = _Fitter(settings, run)
    classes, clips, errors = prepare(samples, finder_for(settings.subject), VIEWS[:1], run, FOLDS)
    encodings = encode(clips, settings.design.lens(fitter.deep_trunk), run.progress, groups_in)
    examples = located_by_looks(clips, classes, encodings, slice(SUMS, None, 3))

    drawer, rng = Windows(examples, encodings, settings.frames // GROUP), np.random.default_rng(run.seed)
    windows = [drawer.draw(rng) for _ in range(int(np.clip(WINDOWS * len(clips), 200, MOST_WINDOWS)))]
    pooled = fitter.pooled(windows, classes)
    unseen = np.array([window.example.clip.fold == 0 for window in windows])
    most = np.flatnonzero(~unseen | unseen.all())
    twin = fitter.model(
        classes, [windows[row] for row in most], [part[most] for part in pooled], encodings, "most people"
    )
    calibration, figures = calibrated(twin, [clip for clip in clips if not clip.fold], examples, run.progress)
    model = fitter.model(classes, windows, pooled, encodings, "everyone")
    model.calibration, facts = calibration, {"features_kept": model.perceptron.kept}
    return Fitted(model, account_of(samples, clips, classes, run.seed, fitter.steps, figures, facts), errors)


class _Fitter:
    """Holds the pretrained networks. A pair is the 2-D stream's, and then the 3-D stream's."""

    def __init__(self, settings: FluNetSettings, run: Run) -> None:
        self._settings, self._run, design = settings, run, settings.design
        flat_trunk, flat_layers = design.flat_halves(backbone(design.backbone, True, settings.weights))
        deep_trunk, deep_layers = design.deep_halves(backbone(design.inflated, True, settings.inflated_weights))
        self.flat_trunk, self.deep_trunk = design.flat_trunk(halved(flat_trunk)), design.deep_trunk(halved(deep_trunk))
        with torch.no_grad():
            flat_shape = flat_trunk.eval()(torch.zeros(1, SIDE, SIDE, 3)).shape[1:]
            channels, *grid = deep_trunk.eval()(torch.zeros(1, GROUP, SIDE, SIDE, 3)).shape[1:]
        self._layers, self._shapes = (flat_layers, deep_layers), (flat_shape, (channels, design.frames // GROUP, *grid))
        self.steps = 0

    @torch.no_grad()
    def pooled(
        self, windows: Sequence[Labelled], classes: Classes, streams: Sequence[Stream] = ()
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
        windows: Sequence[Labelled],
        pooled: Sequence[torch.Tensor],
        encodings: Encodings,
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
        flat, deep_end = (
            settings.design.end(bool(deep), len(classes), self._shapes[deep], halved(stream)).in_torch()
            for deep, stream in enumerate(streams)
        )
        fused = Streams(settings.design, self.flat_trunk, self.deep_trunk, flat, deep_end)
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

    def _tune(self, stream: Stream, deep: int, examples: Sequence[Example], encodings: Encodings, stage: str) -> None:
        drawer, epoch = Windows(examples, encodings, self._settings.frames // GROUP), -(-len(examples) // PAPER_ROWS)
        self.steps = self._settings.steps or PAPER_EPOCHS * epoch

        def batch_at(step: int) -> tuple[Floats, Ints]:
            rng = np.random.default_rng([self._run.seed, step])
            windows = [drawer.draw(rng) for _ in range(PAPER_ROWS)]
            return self._inputs(windows, deep), np.array([window.label for window in windows])

        schedule = Schedule(self.steps, PAPER_RATES[deep], shape="plateau", epoch=epoch)
        classes = stream.classes
        train([stream], batch_at, lambda _, batch: _loss(stream, batch, classes), schedule, stage, self._run)

    def _inputs(self, windows: Sequence[Labelled], deep: int) -> Floats:
        if deep:
            return np.stack([deep_input(window.groups, window.mirrored, self._shapes[1]) for window in windows])
        return self.flat_trunk(np.stack([flat_input(window.groups, window.mirrored) for window in windows]))


def _loss(network: nn.Module, batch: tuple[Floats, Ints], classes: int | None = None) -> torch.Tensor:
    logits = network(beside(network, batch[0]))[:, :classes].float()
    return functional.cross_entropy(logits, beside(network, batch[1]), label_smoothing=0.1)


TRAINER = Trainer(fit, (*SelectorSettings.model_fields, "fusion"), choose_subject)
