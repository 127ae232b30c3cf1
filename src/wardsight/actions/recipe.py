"""A recipe says what a method's settings are and how a saved model of that method is loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.core.arrays import Tensors
from wardsight.core.errors import InputError
from wardsight.core.settings import Strict, first_problem
from wardsight.runtime.weights import Weights


@dataclass(frozen=True)
class Recipe[S: Strict]:
    """A recipe is all that running a method's models needs. Its `Trainer` holds what only training needs.

    name: the name that users type, which is also that of its folder or its entry point.
    settings: the class of the settings that users may give, and that a model folder stores.
    load: rebuilds a model from `Model.tensors`. It raises `KeyError` or `ValueError` for tensors that do not fit.
    pretrained: lists the pinned weights that a model with these settings rests on.
    pictures: True if it learns from pictures, and False if from clips.
    needs_pixels: True if it cannot learn from saved tracks.
    """

    name: str
    settings: type[S]
    load: Callable[[Classes, S, Tensors], Model]
    pretrained: Callable[[S], Sequence[Weights]] = lambda settings: ()
    pictures: bool = False
    needs_pixels: bool = False

    def parse_settings(self, given: Mapping[str, Any]) -> S:
        """Validate settings that are given as values or as typed text. Raises `InputError` for the first wrong one."""
        try:
            return self.settings.model_validate(dict(given))
        except ValidationError as error:
            unknown = f"{self.name} has no such setting; it has {', '.join(self.settings.model_fields)}"
            raise InputError(first_problem(error, unknown)) from None
