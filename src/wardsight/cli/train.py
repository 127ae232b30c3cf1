"""`wardsight train`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from wardsight.cli.console import complain, messages, plain, progress_bar, results

log = logging.getLogger(__name__)


def train(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A folder with a subfolder per class, or a CSV table.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    recipe: Annotated[str, typer.Option(metavar="NAME", help="The method.")] = "default",
    steps: Annotated[
        int | None, typer.Option(help="Batches that the skeleton network learns from.", show_default="by data")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For folds, augmentation and initial weights.")] = 0,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a model in that folder, once done.")] = False,
) -> None:
    """Learn a model from labelled clips."""
    from rich.table import Table

    from wardsight.api.train import train

    with progress_bar() as show:

        def advance(stage: str, done: int, total: int) -> None:
            if not done:
                log.info(stage)
            show(stage, done, total)

        trained = train(data, out, recipe=recipe, steps=steps, seed=seed, replace=replace, progress=advance)
    training, held_out = trained.training, trained.training.held_out
    table = Table("Class", "Clips", "Right when held out", "False events")
    for label, count in training.clips.items():
        false = str(held_out.otherwise[label].events) if label in held_out.otherwise else ""
        table.add_row(plain(label), str(count), f"{held_out.recall[label]:.0%}", false)
    results.print(table)
    results.print(f"Held-out accuracy {held_out.accuracy:.1%}, balanced accuracy {held_out.balanced_accuracy:.1%}.")
    if training.subjects < 2:
        results.print("No subject column tells who is in each clip, so this may be optimistic for new people.")
    messages.print(plain(f"Model: {out}"))
    for error in trained.errors:
        complain(error)
    raise typer.Exit(2 if trained.errors else 0)
