"""A data set's samples are read from its table of labels, from a labelling tool's exports, or from its folders."""

from collections.abc import Sequence
from pathlib import Path

from wardsight.core.errors import InputError, listed
from wardsight.core.labels import clean_label
from wardsight.training.datasets import ntu
from wardsight.training.datasets.exports.reading import SUFFIXES, exports_in, read_exports
from wardsight.training.datasets.layouts import read_folder
from wardsight.training.datasets.rows import samples_of
from wardsight.training.datasets.samples import Sample, noun_for
from wardsight.training.datasets.table import read_table, table_in

SELECTIONS = {"ntu-flu": ntu.FLU}
"""A user can give one of these names in place of its list of classes."""


def read_samples(data: Path, classes: Sequence[str] = (), warn: bool = True) -> list[Sample]:
    """Read a table, an export, a folder with `labels.csv` or exports, or a folder of clips or pictures.

    classes: keeps only these, each of which is a class or a name in `SELECTIONS`.
    warn: True to log what is left out.
    """
    samples = _all_samples(data, warn)
    wanted = {label for name in map(clean_label, classes) for label in SELECTIONS.get(name, [name])}
    if missing := sorted(wanted - {sample.label for sample in samples}):
        raise InputError(f"{data}: has no {noun_for(samples)}s of {listed(missing)}")
    return [sample for sample in samples if sample.label in wanted or not wanted]


def _all_samples(data: Path, warn: bool) -> list[Sample]:
    if not data.is_dir():
        is_export = data.suffix.lower() in SUFFIXES
        return samples_of(read_exports([data], warn), data.parent) if is_export else read_table(data)
    if table := table_in(data):
        return read_table(table)
    if exports := exports_in(data, warn):
        return samples_of(read_exports(exports, warn), data)
    return read_folder(data, warn)
