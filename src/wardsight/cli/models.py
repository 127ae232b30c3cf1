"""`wardsight models` prepares a machine, or checks its cache."""

from typing import Annotated

import typer

from wardsight.cli.console import Json, ModelFolder, messages, plain, print_json, results


def models(
    check: Annotated[bool, typer.Option("--check", help="Only list and verify; fail on any fault.")] = False,
    model: ModelFolder = None,
    as_json: Json = False,
) -> None:
    """Download, verify and convert the pretrained weights, so that this machine can work offline."""
    from rich.table import Table

    from wardsight.api.models import models
    from wardsight.runtime.cache import cache_folder
    from wardsight.runtime.engine import damaged_networks, precision, uses_int8

    stored = models(download=not check, model=model)
    table = Table("Weights", "Role", "Revision", "Licence", "State")
    for entry in stored:
        weights = entry.weights
        if as_json:
            fields = {name: getattr(weights, name) for name in ("name", "role", "source", "revision", "licence")}
            part = weights.part.module if weights.part else None
            print_json(fields | {"part": part, "folder": str(entry.folder), "verified": entry.verified})
        state = "[green]verified" if entry.verified else "[red]missing or damaged"
        table.add_row(weights.name, weights.role, weights.revision[:12], weights.licence, state)
    if not as_json:
        results.print(table)
    numbers = precision() + (" and int8" if uses_int8() else "")
    messages.print(plain(f"Kept in {cache_folder()}. Networks run in {numbers} on this CPU."))
    damaged = damaged_networks()  # these include the networks of trained models, which have no row
    for folder in damaged:
        messages.print(plain(f"{folder} is damaged. Run `wardsight models` to mend it."))
    raise typer.Exit(0 if all(entry.verified for entry in stored) and not damaged else 1)
