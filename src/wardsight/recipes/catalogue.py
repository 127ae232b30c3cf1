"""The recipes by name. Each is imported when first asked for, and loads torch only to fit."""

from importlib import import_module
from typing import Any

from wardsight.core.errors import InputError
from wardsight.recipes.recipe import Recipe

NAMES = ("default", "restcn", "flunet", "hybridhr", "classic", "siglip", "scenefusion")
FOR_PICTURES = "siglip"
"""What `default` stands for when the data are pictures."""


def recipe_named(name: str) -> Recipe[Any]:
    if (known := name.strip().lower()) not in NAMES:
        raise InputError(f"{name}: no such recipe; there are {', '.join(NAMES)}")
    return import_module(f"wardsight.recipes.{known}.recipe").RECIPE
