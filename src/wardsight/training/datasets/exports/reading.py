"""Exports are found in a folder, told apart by their suffixes, and read together."""

import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from wardsight.core.errors import InputError, listed
from wardsight.core.labels import OTHER
from wardsight.training.datasets.exports.cvat import read_cvat
from wardsight.training.datasets.exports.documents import cvat_members
from wardsight.training.datasets.exports.label_studio import CONFIG_NAME, read_label_studio
from wardsight.training.datasets.exports.media import MediaFolder
from wardsight.training.datasets.rows import MAX_ROWS, UNLABELLED, Row, raise_problems

log = logging.getLogger(__name__)

_READERS = {".xml": read_cvat, ".zip": read_cvat, ".json": read_label_studio}
SUFFIXES = frozenset(_READERS)
_BEGINNINGS = {
    ".xml": re.compile(rb"<annotations>\s*<version>"),
    ".json": re.compile(rb'"(completed_by|from_name|annotation_id|total_annotations|framesCount)"\s*:'),
}


def exports_in(folder: Path, warn: bool = True) -> list[Path]:
    """Return the exports that lie in a folder itself. If there are any, others of their suffixes get a warning."""
    files = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in SUFFIXES and path.is_file()]
    files = [path for path in files if path.name != CONFIG_NAME and not path.name.startswith(".")]
    exports = [path for path in files if _is_export(path)]
    if warn and exports and (others := [path.name for path in files if path not in exports]):
        log.warning("%s: left out, as no export of CVAT or Label Studio: %s", folder, listed(others))
    return exports


def _is_export(path: Path) -> bool:
    if beginning := _BEGINNINGS.get(path.suffix.lower()):
        with path.open("rb") as file:
            return bool(beginning.search(file.read(1 << 16)))
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(cvat_members(archive))
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        return False


def read_exports(paths: Sequence[Path], warn: bool = True) -> list[Row]:
    """Return the labelled rows of exports that lie in one folder. Raises `InputError` with a line for each problem.

    warn: True to name the tasks that nobody has labelled, which are left out.
    """
    media = MediaFolder(paths[0].parent)
    rows, problems, labelled_by = [], [], defaultdict[str, dict[str, None]](dict)
    for path in paths:
        try:
            rows += (own := _READERS[path.suffix.lower()](path, media))
        except InputError as error:
            problems.append(str(error))
            continue
        for row in own:
            labelled_by[row["file"]][path.name] = None
    problems += _once_each([row for row in rows if row.problem])
    for file, names in labelled_by.items():
        if file and len(names) > 1:
            problems.append(f"{media.folder / file}: is labelled in each of {listed(list(names))}; keep one of them")
    raise_problems(problems)
    if len(rows) > MAX_ROWS:
        raise InputError(f"{paths[0]}: is over the limit of {MAX_ROWS:,} rows")
    if not {row["label"] for row in rows} - {UNLABELLED, OTHER}:
        raise InputError(
            f"{listed([str(path) for path in paths])}: no action is labelled; a box around a person needs an attribute "
            'named action, and CVAT exports tags only as "CVAT for images"'
        )
    if warn and (skipped := [row.place.rpartition(", ")[2] for row in rows if row["label"] == UNLABELLED]):
        log.warning("left out, since nobody has labelled them: %s", listed(skipped))
    return [row for row in rows if row["label"] != UNLABELLED]


def _once_each(rows: Sequence[Row]) -> list[str]:
    """Return a line for each problem. One that many tasks share is given once, with their count."""
    places = defaultdict(list)
    for row in rows:
        places[row.problem].append(row.place)
    return [
        f"{first}{f' and {len(others)} more' if others else ''}: {problem}"
        for problem, (first, *others) in places.items()
    ]
