"""`wardsight recipes` lists the methods and their settings."""

from typing import Annotated, Literal, get_args, get_origin

import typer

from wardsight.cli.console import plain, results
from wardsight.core.errors import InputError


def recipes(name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this one.")] = None) -> None:
    """List the recipes, each with its settings and their defaults."""
    from wardsight.recipes import recipe_named, recipe_names

    for each in [name] if name else recipe_names():
        try:
            recipe = recipe_named(each)
        except InputError as error:
            if name:
                raise
            results.print(plain(each, "bold"), plain(f"  {error}"), sep="\n")
            continue
        results.print(plain(recipe.name, "bold"))
        for setting, field in recipe.settings.model_fields.items():
            choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            about = [" ".join((field.description or "").split()), choices and f"One of {', '.join(map(str, choices))}."]
            results.print(plain(f"  {setting}={'' if field.default is None else field.default}", "cyan"), end="  ")
            results.print(plain(" ".join(part for part in about if part)))
