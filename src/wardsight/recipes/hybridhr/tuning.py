"""HybridHR-Net's backbone is tuned on single frames, with hyperparameters from a Bayesian search."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy

import numpy as np
import optuna
import torch
from optuna.distributions import BaseDistribution, FloatDistribution
from torch import nn
from torch.nn import functional

from wardsight.actions.networks.streams import PooledHead
from wardsight.core.arrays import Floats, Ints
from wardsight.recipes.hybridhr.settings import FIT, HybridSettings
from wardsight.runtime.run import Run
from wardsight.training.epochs import Epochs
from wardsight.training.learner import Schedule
from wardsight.training.loop import tensor_for, train

FIRST_TRIAL = {"rate": 1e-3, "momentum": 0.9, "decay": 0.05, "dropout": 0.3}
SEARCH_SPACE: dict[str, BaseDistribution] = {
    "rate": FloatDistribution(2e-4, 5e-3, log=True),
    "momentum": FloatDistribution(0.7, 0.95),
    "decay": FloatDistribution(1e-3, 0.5, log=True),
    "dropout": FloatDistribution(0, 0.7),
}

Frames = Sequence[tuple[Floats, int]]
"""Each frame has the (views, ...) activations of the trunk, and its class."""
Batches = Callable[[int], tuple[Floats, Ints]]


class Tuner:
    """The tuner trains copies of the backbone's late layers.

    clips: how many clips the frames are from, which sets `steps`, the batches of the final tuning.
    """

    def __init__(self, layers: nn.Module, classes: int, clips: int, settings: HybridSettings, run: Run) -> None:
        self._layers = layers
        self._classes = classes
        self._as_written = settings.as_written
        self._run = run
        paper = settings.schedule == "paper"
        quick_steps = int(np.clip(FIT.steps_per_clip * clips, FIT.min_steps, FIT.max_steps))
        self.steps = settings.steps or (FIT.paper_steps_per_clip * clips if paper else quick_steps)
        self._trials = settings.trials or (FIT.paper_trials if paper else FIT.trials)

    def search(self, training: Frames, validation: Frames) -> tuple[dict[str, float], PooledHead]:
        """Return the hyperparameters of least loss on the validation frames, and their network.

        The search is Optuna's tree-structured Parzen estimator.
        """
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            sampler=optuna.samplers.TPESampler(n_startup_trials=FIT.random_trials, seed=self._run.seed)
        )
        study.enqueue_trial(FIRST_TRIAL)
        held_out = self._batches(validation)
        for number in range(self._trials):
            trial = study.ask(SEARCH_SPACE)
            stage = f"Trying hyperparameters ({number + 1} of {self._trials})"
            network = self._trained(trial.params, training, max(self.steps // 3, 10), stage)
            with torch.no_grad():
                losses = [self._loss(network, held_out(batch)).item() for batch in range(FIT.validation_batches)]
            study.tell(trial, float(np.nan_to_num(np.mean(losses), nan=np.inf)))
            if study.best_trial.number == number:
                best = network
        return study.best_params, best

    def tune(self, chosen: dict[str, float], frames: Frames) -> PooledHead:
        """Train the network that is kept, with these hyperparameters."""
        return self._trained(chosen, frames, self.steps, "Tuning the network")

    def _trained(self, chosen: dict[str, float], frames: Frames, steps: int, stage: str) -> PooledHead:
        torch.manual_seed(self._run.seed)
        example = torch.zeros(1, *frames[0][0].shape[1:])
        network = PooledHead(deepcopy(self._layers), example, chosen["dropout"], self._classes)
        schedule = Schedule(
            steps,
            chosen["rate"],
            chosen["decay"],
            "cosine",
            momentum=chosen["momentum"],
            max_gradient_norm=math.inf if self._as_written else Schedule.max_gradient_norm,
        )
        train([network], self._batches(frames), lambda _, batch: self._loss(network, batch), schedule, stage, self._run)
        return network

    def _batches(self, frames: Frames) -> Batches:
        return (_shuffled_batches if self._as_written else _balanced_batches)(frames, self._run.seed)

    def _loss(self, network: PooledHead, batch: tuple[Floats, Ints]) -> torch.Tensor:
        logits = network(tensor_for(network, batch[0]))[:, : self._classes].float()
        smoothing = 0 if self._as_written else FIT.label_smoothing
        return functional.cross_entropy(logits, tensor_for(network, batch[1]), label_smoothing=smoothing)


def _shuffled_batches(frames: Frames, seed: int) -> Batches:
    """Deal out the frames in epochs."""
    labelled = [(views[0], label) for views, label in frames if label >= 0]
    epochs = Epochs(len(labelled), FIT.batch_size, seed)

    def at(step: int) -> tuple[Floats, Ints]:
        rows, labels = zip(*(labelled[place] for place in epochs.at(step)), strict=True)
        return np.array(rows, np.float32), np.array(labels)

    return at


def _balanced_batches(frames: Frames, seed: int) -> Batches:
    """Draw frames or their mirror images, with every class equally likely."""
    by_class: dict[int, list[Floats]] = {}
    for views, label in frames:
        by_class.setdefault(label, []).append(views)
    # Where actions fill their clips, the few idle frames would each count far too much.
    if len(by_class.get(0, ())) < len(frames) / (4 * len(by_class)):
        by_class.pop(0, None)
    pools = sorted((label, rows) for label, rows in by_class.items() if label >= 0)

    def at(step: int) -> tuple[Floats, Ints]:
        rng = np.random.default_rng([seed, step])
        drawn = [pools[place] for place in rng.integers(len(pools), size=FIT.batch_size)]
        rows = [pool[rng.integers(len(pool))][rng.integers(2)] for _, pool in drawn]
        return np.array(rows, np.float32), np.array([label for label, _ in drawn])

    return at
