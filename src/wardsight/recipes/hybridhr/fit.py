"""This module fits the `hybridhr` recipe.

One fold of the people scores each trial, and the best trial is the validation model that is calibrated on them. The
network that is kept is then tuned on everyone.
"""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import optuna
import torch
from optuna.distributions import BaseDistribution, FloatDistribution
from torch import nn
from torch.nn import functional

from wardsight.actions.framewise import FramewiseSettings
from wardsight.actions.networks.backbones import backbone, split
from wardsight.actions.networks.streams import PooledHead
from wardsight.actions.networks.trained import stored_tensors
from wardsight.actions.subjects import finder_for
from wardsight.core.arrays import Floats, Ints
from wardsight.recipes.hybridhr.model import HybridModel
from wardsight.recipes.hybridhr.settings import FIT, HybridSettings
from wardsight.runtime.run import Run
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.samples import Sample
from wardsight.training.encoded_tracks import EncodedTracks, encode_clips, localise_encoded
from wardsight.training.examples import Example
from wardsight.training.framewise import fit_framewise
from wardsight.training.learner import Schedule
from wardsight.training.loop import tensor_for, train
from wardsight.training.subjects import choose_subject
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import training_record
from wardsight.training.views import VIEWS

FIRST_TRIAL = {"rate": 1e-3, "momentum": 0.9, "decay": 0.05, "dropout": 0.3}
SEARCH_SPACE: dict[str, BaseDistribution] = {
    "rate": FloatDistribution(2e-4, 5e-3, log=True),
    "momentum": FloatDistribution(0.7, 0.95),
    "decay": FloatDistribution(1e-3, 0.5, log=True),
    "dropout": FloatDistribution(0, 0.7),
}


def fit(samples: Sequence[Sample], settings: HybridSettings, run: Run) -> Fitted:
    """Search for hyperparameters, tune the backbone's head with them, and fit the selector and the classifier."""
    architecture = settings.architecture
    paper = settings.schedule == "paper"
    frozen, layers = split(
        backbone(architecture.backbone, True, settings.weights), architecture.side, architecture.tuned
    )
    classes, clips, errors = prepare_clips(samples, finder_for(architecture.subject), VIEWS[:1], run)
    trunk = architecture.trunk(stored_tensors(frozen))
    encodings = encode_clips(clips, architecture.crop_encoder(trunk), run.progress)
    examples = localise_encoded(clips, classes, encodings)

    quick_steps = int(np.clip(FIT.steps_per_clip * len(clips), FIT.min_steps, FIT.max_steps))
    steps = settings.steps or (FIT.paper_steps_per_clip * len(clips) if paper else quick_steps)
    tuner = _Tuner(layers, len(classes), examples, encodings, run)
    best, trial = tuner.search(settings.trials or (FIT.paper_trials if paper else FIT.trials), max(steps // 3, 10))
    network = tuner.tune(best, _FrameSampler(examples, encodings, run.seed), steps, "Tuning the network")

    heads = (architecture.head(classes, tuner.shape, stored_tensors(each)).in_torch() for each in (network, trial))
    model, validation_model = (HybridModel(classes, architecture, settings.moment, trunk, head) for head in heads)
    figures = fit_framewise(model, validation_model, clips, examples, encodings, settings, run)
    return Fitted(model, training_record(samples, clips, classes, run.seed, steps, figures, best | model.facts), errors)


class _FrameSampler:
    """The sampler draws batches of cached activations, with every class equally likely."""

    def __init__(self, examples: Sequence[Example], encodings: EncodedTracks, seed: int) -> None:
        by_class: dict[int, list[Floats]] = {}
        for example in examples:
            own = encodings[example.clip, example.person]
            for row, target in zip(own.rows, own.targets(example).tolist(), strict=True):
                by_class.setdefault(target, []).append(row)
        # Where actions fill their clips, the few idle frames would each count far too much.
        if len(by_class.get(0, ())) < sum(map(len, by_class.values())) / (4 * len(by_class)):
            by_class.pop(0, None)
        self._seed = seed
        self._pools = sorted((label, rows) for label, rows in by_class.items() if label >= 0)

    def at(self, step: int) -> tuple[Floats, Ints]:
        """Return this step's activations and their classes."""
        rng = np.random.default_rng([self._seed, step])
        pools = [self._pools[place] for place in rng.integers(len(self._pools), size=FIT.batch_size)]
        rows = [pool[rng.integers(len(pool))][rng.integers(2)] for _, pool in pools]
        return np.array(rows, np.float32), np.array([label for label, _ in pools])


class _Tuner:
    """The tuner trains copies of the backbone's late layers. `shape` is that of one crop's activations."""

    def __init__(
        self, layers: nn.Module, classes: int, examples: Sequence[Example], encodings: EncodedTracks, run: Run
    ) -> None:
        self._layers = layers
        self._classes = classes
        self._run = run
        self._training = _FrameSampler([e for e in examples if e.clip.fold] or examples, encodings, run.seed)
        self._validation = _FrameSampler([e for e in examples if not e.clip.fold] or examples, encodings, run.seed)
        self.shape = self._training.at(0)[0].shape[1:]

    def search(self, trials: int, steps: int) -> tuple[dict[str, float], PooledHead]:
        """Return the hyperparameters of least held-out loss, and their network.

        The search is Optuna's tree-structured Parzen estimator.
        """
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            sampler=optuna.samplers.TPESampler(n_startup_trials=FIT.random_trials, seed=self._run.seed)
        )
        study.enqueue_trial(FIRST_TRIAL)
        for number in range(trials):
            trial = study.ask(SEARCH_SPACE)
            network = self.tune(
                trial.params, self._training, steps, f"Trying hyperparameters ({number + 1} of {trials})"
            )
            with torch.no_grad():
                losses = [
                    self._loss(network, self._validation.at(batch)).item() for batch in range(FIT.validation_batches)
                ]
            study.tell(trial, float(np.nan_to_num(np.mean(losses), nan=np.inf)))
            if study.best_trial.number == number:
                best = network
        return study.best_params, best

    def tune(self, chosen: dict[str, float], frames: _FrameSampler, steps: int, stage: str) -> PooledHead:
        """Train a fresh copy of the layers with these hyperparameters."""
        torch.manual_seed(self._run.seed)
        network = PooledHead(deepcopy(self._layers), torch.zeros(1, *self.shape), chosen["dropout"], self._classes)
        schedule = Schedule(steps, chosen["rate"], chosen["decay"], "cosine", momentum=chosen["momentum"])
        train([network], frames.at, lambda _, batch: self._loss(network, batch), schedule, stage, self._run)
        return network

    def _loss(self, network: PooledHead, batch: tuple[Floats, Ints]) -> torch.Tensor:
        logits = network(tensor_for(network, batch[0]))[:, : self._classes].float()
        return functional.cross_entropy(logits, tensor_for(network, batch[1]), label_smoothing=FIT.label_smoothing)


TRAINER = Trainer(fit, tuple(FramewiseSettings.model_fields), choose_subject)
