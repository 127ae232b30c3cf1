"""Labels are read from a CSV table."""

from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.training.datasets.rows import samples_of
from wardsight.training.datasets.samples import Sample
from wardsight.training.datasets.sheet import read_sheet

TABLE_NAME = "labels.csv"


def table_in(folder: Path) -> Path | None:
    """Return a folder's table of labels, whatever the case of its name, if it has one."""
    return next((path for path in folder.iterdir() if path.name.lower() == TABLE_NAME), None)


def read_table(path: Path) -> list[Sample]:
    """Return a table's samples. Raises `InputError`, with a line for each wrong row."""
    rows = [row for _, row in read_sheet(path).rows()]
    if not (samples := samples_of(rows, path.parent)):
        raise InputError(f"{path}: has no {'labelled ' * bool(rows)}rows below its header")
    return samples
