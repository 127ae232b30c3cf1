"""A data set's samples are read from its table of labels or, without one, from its folders."""

from collections.abc import Sequence
from pathlib import Path

from wardsight.core.errors import InputError, listed
from wardsight.core.labels import clean_label
from wardsight.training.datasets import ntu
from wardsight.training.datasets.layouts import read_folder
from wardsight.training.datasets.samples import Sample, noun_for
from wardsight.training.datasets.table import read_table

SELECTIONS = {"ntu-flu": ntu.FLU}
"""A user can give one of these names in place of its list of classes."""


def read_samples(data: Path, classes: Sequence[str] = (), warn: bool = True) -> list[Sample]:
    """Read a table, a folder with `labels.csv`, or a folder of clips or pictures.

    classes: keeps only these, each of which is a class or a name in `SELECTIONS`.
    warn: as in `read_folder`.
    """
    tables = [path for path in data.iterdir() if path.name.lower() == "labels.csv"] if data.is_dir() else [data]
    samples = read_table(tables[0]) if tables else read_folder(data, warn)
    wanted = {label for name in map(clean_label, classes) for label in SELECTIONS.get(name, [name])}
    if missing := sorted(wanted - {sample.label for sample in samples}):
        raise InputError(f"{data}: has no {noun_for(samples)}s of {listed(missing)}")
    return [sample for sample in samples if sample.label in wanted or not wanted]
