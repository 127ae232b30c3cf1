"""The contract of a recipe: typed settings, a way to fit a model, and a way to load one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.actions.training_record import Training
from wardsight.core.arrays import Tensors
from wardsight.core.errors import InputError
from wardsight.core.settings import Strict, first_problem
from wardsight.runtime.run import Run
from wardsight.runtime.weights import Weights
from wardsight.training.datasets.samples import Sample

S = TypeVar("S", bound=Strict)


@dataclass(frozen=True)
class Fitted:
    """errors: a line for each file that could not be read."""

    model: Model
    training: Training
    errors: list[str]


@dataclass(frozen=True)
class Recipe(Generic[S]):
    """fit: selection, tuning and calibration all happen inside it, so no test sample can reach them.
    load: undoes `Model.tensors`. It raises `KeyError` or `ValueError` for tensors that do not fit.
    pretrained: the pinned weights that a model with these settings rests on.
    after_networks: settings that do not bear on its networks, so that `compare` trains those only once.
    suited: settles, from the training samples, any settings that were left open.
    pictures: it learns from pictures, and not from clips. needs_pixels: it cannot learn from saved tracks.
    """

    name: str
    settings: type[S]
    fit: Callable[[Sequence[Sample], S, Run], Fitted]
    load: Callable[[Classes, S, Tensors], Model]
    pretrained: Callable[[S], Sequence[Weights]]
    after_networks: tuple[str, ...] = ()
    suited: Callable[[Sequence[Sample], S], S] = lambda samples, settings: settings
    pictures: bool = False
    needs_pixels: bool = False

    def configured(self, given: Mapping[str, Any]) -> S:
        """Its settings, from values or from text as typed."""
        try:
            return self.settings.model_validate(dict(given))
        except ValidationError as error:
            unknown = f"{self.name} has no such setting; it has {', '.join(self.settings.model_fields)}"
            raise InputError(first_problem(error, unknown)) from None
