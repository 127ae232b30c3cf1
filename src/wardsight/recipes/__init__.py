"""The catalogue finds a recipe by its name. Each recipe is one method of recognising actions, in a folder of its own.

A recipe's folder holds `settings.py`, `model.py`, `recipe.py` (how a saved model loads) and `fit.py` (how one is
trained). Each is imported when it is first asked for, so running a model never imports the code that trains it.

Another package adds a recipe with an entry point. A name, which may come from a model folder, only ever chooses among
these: it is never imported itself.
"""

from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from wardsight.actions.model import Model
from wardsight.actions.model_folder import read_model
from wardsight.actions.recipe import Recipe
from wardsight.core.errors import InputError, listed
from wardsight.core.extras import require_extra

NAMES = ("default", "restcn", "flunet", "hybridhr", "classic", "siglip", "scenefusion")
FOR_PICTURES = "siglip"
"""This is the recipe that `default` stands for when the data are pictures."""
_IN_BASE_INSTALL = ("default", FOR_PICTURES)
ENTRY_POINTS = "wardsight.recipes"
"""Each entry point of this group names a module that has a `RECIPE` and a `TRAINER`."""


def recipe_names() -> list[str]:
    """Return the names of the built-in recipes, and then of those that other packages add. None is imported."""
    return [*NAMES, *sorted({name.lower() for name in entry_points(group=ENTRY_POINTS).names} - set(NAMES))]


def recipe_named(name: str) -> Recipe[Any]:
    """Return the recipe with this name, in any letter case. Raises `InputError` if it is unknown or not installed."""
    known = name.strip().lower()
    if known not in NAMES:
        return _added_module(known).RECIPE
    if known not in _IN_BASE_INSTALL:
        require_extra("recipes", f"the recipe {known}")
    return import_module(f"{__name__}.{known}.recipe").RECIPE


def fit_module(recipe: Recipe[Any]) -> ModuleType:
    """Import the module that trains this recipe. Its `TRAINER` is a `wardsight.training.trainer.Trainer`."""
    require_extra("train", "training")
    return import_module(f"{__name__}.{recipe.name}.fit") if recipe.name in NAMES else _added_module(recipe.name)


def load_model(folder: Path) -> Model:
    """Load the model in a folder, whatever its recipe. Raises `InputError` if the folder is damaged."""
    return read_model(folder, recipe_named)


def _added_module(name: str) -> ModuleType:
    """Import the module of a recipe that another package adds. Raises `InputError` unless it keeps the contract."""
    entries = {each.value: each for each in entry_points(group=ENTRY_POINTS) if each.name.lower() == name}
    if not entries:
        known = listed(recipe_names())
        raise InputError(f"{name[:80]}: no such recipe; there are {known}. For another, install its package")
    if len(entries) > 1:
        raise InputError(
            f"{name}: several packages add this recipe, as {listed(sorted(entries))}; uninstall all but one"
        )
    [entry] = entries.values()
    try:
        module = entry.load()
    except ImportError as error:
        raise InputError(f"{name}: its module {entry.value} cannot be imported: {error}") from error
    recipe = getattr(module, "RECIPE", None)
    if not (isinstance(recipe, Recipe) and recipe.name == name and hasattr(module, "TRAINER")):
        raise InputError(f'{name}: {entry.value} must be a module with a TRAINER, and a RECIPE whose name is "{name}"')
    return module
