"""This is the `wardsight` command. Its subcommands import the library only when run, which keeps `--help` quick."""

import os
import sys
from typing import Annotated

import typer

from wardsight.cli import advise, classify, compare, evaluate, label, models, recipes, serve, site, train, watch
from wardsight.cli.console import print_error, show_logs
from wardsight.core.errors import InputError, WardsightError

app = typer.Typer(
    help="Per-person coughs, sneezes, falls and your own activities, from ordinary cameras.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,  # those print local variables, stream passwords among them
)
for command in (
    watch.watch,
    classify.classify,
    label.label,
    train.train,
    evaluate.evaluate,
    compare.compare,
    advise.advise,
    serve.serve,
    recipes.recipes,
    models.models,
):
    app.command()(command)
app.add_typer(site.app, name="site")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("wardsight"))
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    show_logs()


def main() -> None:
    """Run the command, and turn an expected error into a message and an exit status."""
    # These libraries' own threads only contend with the networks, for arrays that are all small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    try:
        app()
    except (WardsightError, OSError) as error:
        for line in str(error).splitlines():
            print_error(line)
        sys.exit(2 if isinstance(error, InputError) else 1)
