"""A trainer fits one recipe on labelled samples, and returns a model with the record of its training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wardsight.actions.model import Model
from wardsight.actions.training_record import TrainingRecord
from wardsight.core.settings import Strict
from wardsight.runtime.run import Run
from wardsight.training.datasets.samples import Sample


@dataclass(frozen=True)
class Fitted:
    """This is the result of one training. `errors` has a line for each file that could not be read."""

    model: Model
    training: TrainingRecord
    errors: list[str]


@dataclass(frozen=True)
class Trainer[S: Strict]:
    """A trainer is the half of a recipe that only training needs. Each recipe's `fit.py` has one, named `TRAINER`.

    fit: trains a model. Selection, tuning and calibration all happen inside it, so no test sample can reach them.
    after_networks: the settings that do not bear on the networks, so that `compare` trains those only once.
    complete_settings: chooses, from the training samples, any settings that the user left open.
    """

    fit: Callable[[Sequence[Sample], S, Run], Fitted]
    after_networks: tuple[str, ...] = ()
    complete_settings: Callable[[Sequence[Sample], S], S] = lambda samples, settings: settings
