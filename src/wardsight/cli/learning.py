"""`train`, `evaluate` and `compare` share these options, the overview of the data, and the display of progress."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wardsight.cli.console import messages, plain, print_error, progress_bar, table
from wardsight.core.errors import InputError, listed

if TYPE_CHECKING:
    from wardsight.training.datasets.inspection import DatasetSummary

log = logging.getLogger(__name__)

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A folder with a subfolder per class, or a CSV table.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting of the recipe; `wardsight recipes` lists them."),
]
ClassList = Annotated[
    str | None, typer.Option("--classes", metavar="A,B,...", help="Only these classes, or ntu-flu, and the other rows.")
]
Fps = Annotated[str | None, typer.Option("--fps", metavar="RATE", help="The frame rate of skeleton files.")]
Axes = Annotated[str | None, typer.Option("--axes", metavar="xy|yx", help="The order of their coordinates.")]
Seed = Annotated[int, typer.Option(help="For splits, augmentation and initial weights.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Write report.html and the tables here.")]


def _protocol(*names: str, help: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Protocol")


ProtocolName = Annotated[str | None, _protocol(metavar="P", help="split, folds, leave-one-out, cohort or random.")]
Folds = Annotated[int, _protocol(help="How many folds.")]
Cohort = Annotated[str | None, _protocol(metavar="COLUMN[=VALUE]", help="Test on each value, trained on the others.")]
Repeats = Annotated[int, _protocol(help="How many random splits.")]
TestShare = Annotated[float | None, _protocol(help="What each random split tests: 0.2 of clips, 0.1 of pictures.")]
MixPeople = Annotated[bool, _protocol("--mix-people", help="Let a person lie on both sides, which is leaky.")]
WithoutTest = Annotated[bool, _protocol("--without-test", help="Leave out the rows marked test, as for tuning.")]


def settings_of(pairs: Iterable[str] | None) -> dict[str, str]:
    """Parse the `NAME=VALUE` texts of `--set`."""
    settings = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set {pair}: give a name and a value, as in steps=500")
        settings[name] = value.strip()
    return settings


@contextmanager
def stages() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a progress function that names each stage as it begins, and shows its time left."""
    with progress_bar() as show:

        def advance(stage: str, done: int, total: int) -> None:
            if not done:
                log.info("%s", stage)
            show(stage, done, total)

        yield advance


class Overview:
    """The overview shows what the data holds before the long work, and afterwards any further unreadable files."""

    def __init__(self) -> None:
        self._reported: list[str] = []

    def __call__(self, found: DatasetSummary) -> None:
        classes = [(name, str(train), str(test)) for name, (train, test) in found.counts("label").items()]
        messages.print(table(("Class", "Train", "Test"), classes))
        if people := found.counts("subject"):
            each = [f"{name} ({train + test}{', test' * (not train)})" for name, (train, test) in people.items()]
            messages.print(plain(f"Clips of each of {len(people)} people: {listed(each, 40)}"), soft_wrap=False)
        self._report(found.unreadable)

    def exit(self, errors: Sequence[str]) -> None:
        """Report the errors that have not been shown yet, and exit with status 2 if there are any at all."""
        self._report([error for error in errors if error not in self._reported])
        raise typer.Exit(2 if errors else 0)

    def _report(self, errors: Sequence[str]) -> None:
        self._reported += errors
        for error in errors:
            print_error(error)
