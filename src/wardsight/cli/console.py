"""The commands share this console: results go to standard output, and all else goes to standard error."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.console import Console
from rich.text import Text

from wardsight.core.errors import InputError

if TYPE_CHECKING:
    from rich.table import Table

Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else, on standard output.")]
ModelFolder = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A trained model's folder.", show_default="built-in")
]
Device = Annotated[str, typer.Option(metavar="cpu|cuda", help="Where the networks run.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Share the files out over this Ray cluster.")]

results = Console(soft_wrap=True, highlight=False)
messages = Console(soft_wrap=True, highlight=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Return a user's text in a form that is safe to print: it is read neither as markup nor as control codes."""
    return Text("".join(letter if letter.isprintable() else "?" for letter in text), style)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], justify: Literal["left", "right"] = "right") -> Table:
    """Return a table whose first column holds names. The others are for figures, unless `justify` is `left`."""
    from rich import box
    from rich.table import Column, Table

    # A narrow terminal squeezes the headings of the figures, and not the names.
    width = min(max(plain(row[0]).cell_len for row in (headings, *rows)), results.width // 4)
    figures = (Column(name, justify=justify, overflow="fold") for name in headings[1:])
    names = Column(headings[0], overflow="fold", width=width)
    made = Table(names, *figures, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        made.add_row(*map(plain, row))
    return made


def parse_numbers(text: str, option: str) -> tuple[float, ...]:
    """Parse numbers with commas between them. `option` is the option's name, for the error."""
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"{option} {text}: give numbers, with commas between them") from None


def print_json(record: Mapping[str, Any]) -> None:
    """Print a record as one line of JSON on standard output."""
    print(json.dumps(record), flush=True)


def print_error(text: str) -> None:
    """Print an error on standard error."""
    messages.print(plain(f"error: {text}", "red"))


def warn(text: str) -> None:
    """Print a warning on standard error."""
    messages.print(plain(f"warning: {text}", "yellow"))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float | None], None]]:
    """Yield a function that updates a progress bar with a description, the amount done and the total.

    The bar appears at the first call, which leaves the line to any download before that, and only on a terminal.
    """
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=messages, transient=True, redirect_stdout=results.is_terminal)
    task = bar.add_task("", total=None)
    shown = messages.is_terminal

    def show(description: str, done: float, total: float | None) -> None:
        if shown:
            bar.start()
            if not done:
                bar.reset(task)
            bar.update(task, description=plain(description).plain, completed=done, total=total)

    try:
        yield show
    finally:
        if shown:
            bar.stop()


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            warn(record.getMessage())
        else:
            messages.print(plain(record.getMessage(), "dim"))


def show_logs() -> None:
    """Send the package's log messages to standard error, from the level INFO up."""
    logger = logging.getLogger("wardsight")
    logger.handlers = [_Handler()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
