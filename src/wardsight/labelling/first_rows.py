"""A new table begins with the labels that `train` finds in the folder already, since a table would hide them."""

import logging
from collections.abc import Collection
from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER
from wardsight.labelling.table import Cells, can_be_named, file_cell
from wardsight.training.datasets.exports.reading import exports_in, read_exports
from wardsight.training.datasets.layouts import read_folder

log = logging.getLogger(__name__)


def first_rows(folder: Path, labels: Collection[str]) -> list[Cells]:
    """Return the rows of a folder's exports, or those that its subfolders or file names give.

    labels: subfolders are taken for classes only if one has such a name or is `other`, since they may well be rooms.
    """
    if exports := exports_in(folder):
        rows = read_exports(exports)
        if part := next((row for row in rows if row.extent), None):
            log.warning("%s: covers only a part of %s; label the rest too", part.place, part["file"])
        return [{**row.cells, "file": file_cell(row.file_in(folder), folder)} for row in rows]
    try:
        samples = [sample for sample in read_folder(folder, warn=False) if can_be_named(sample.file, folder)]
    except InputError:  # its clips have no labels yet
        return []
    if not any(sample.subject or sample.label in (OTHER, *labels) for sample in samples):
        log.info("The subfolders are not taken for classes. If they are, name them with --labels.")
        return []
    return [
        {"file": file_cell(sample.file, folder), "label": sample.label}
        | ({"subject": sample.subject} if sample.subject else {})
        | ({"split": "test"} if sample.test else {})
        | dict(sample.cohorts)
        for sample in samples
    ]
