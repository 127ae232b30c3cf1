"""The catalogue finds a recipe by its name. Each recipe is one method of recognising actions, in a folder of its own.

A recipe's folder holds `settings.py`, `model.py`, `recipe.py` (how a saved model loads) and `fit.py` (how one is
trained). Each is imported when it is first asked for, so running a model never imports the code that trains it.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from wardsight.actions.model import Model
from wardsight.actions.model_folder import read_model
from wardsight.actions.recipe import Recipe
from wardsight.core.errors import InputError
from wardsight.core.extras import require_extra

NAMES = ("default", "restcn", "flunet", "hybridhr", "classic", "siglip", "scenefusion")
FOR_PICTURES = "siglip"
"""This is the recipe that `default` stands for when the data are pictures."""
_IN_BASE_INSTALL = ("default", FOR_PICTURES)


def recipe_named(name: str) -> Recipe[Any]:
    """Return the recipe with this name, in any letter case. Raises `InputError` if it is unknown or not installed."""
    known = name.strip().lower()
    if known not in NAMES:
        raise InputError(f"{name}: no such recipe; there are {', '.join(NAMES)}")
    if known not in _IN_BASE_INSTALL:
        require_extra("recipes", f"the recipe {known}")
    return import_module(f"{__name__}.{known}.recipe").RECIPE


def fit_module(recipe: Recipe[Any]) -> ModuleType:
    """Import the module that trains this recipe. Its `TRAINER` is a `wardsight.training.trainer.Trainer`."""
    require_extra("train", "training")
    return import_module(f"{__name__}.{recipe.name}.fit")


def load_model(folder: Path) -> Model:
    """Load the model in a folder, whatever its recipe. Raises `InputError` if the folder is damaged."""
    return read_model(folder, recipe_named)
