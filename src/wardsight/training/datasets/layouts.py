"""A folder of clips or pictures has a subfolder for each class, or is a public data set under its own file names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.core.labels import clean_label
from wardsight.sources.source import (
    CLIP_SUFFIXES,
    PICTURE_SUFFIXES,
    SOUND_SUFFIXES,
    files_in,
    skeletons_in,
    warn_of_skipped,
)
from wardsight.training.datasets import ntu
from wardsight.training.datasets.action_pictures import read_published
from wardsight.training.datasets.samples import Sample

_BIISC = {
    "call": "call", "coug": "cough", "drin": "drink", "scra": "scratch", "snee": "sneeze", "stre": "stretch",
    "wave": "wave", "wipe": "wipe", "m": "male", "f": "female", "std": "standing", "wlk": "walking", "fce": "front",
    "lft": "left", "rgt": "right",
}  # fmt: skip
_KTH_SCENARIOS = {"1": "outdoors", "2": "outdoors, zooming", "3": "outdoors, other clothes", "4": "indoors"}
_KTH_TEST = {2, 3, 5, 6, 7, 8, 9, 10, 22}


def _biisc(file: Path, name: str) -> Sample | None:
    pattern = r"s(\d{3})_([mf])_(call|coug|drin|scra|snee|stre|wave|wipe)_(std|wlk)_(fce|lft|rgt)(?:_hf)?"
    if not (found := re.fullmatch(pattern, name)):
        return None
    gender, label, pose, view = (_BIISC[part] for part in found.groups()[1:])
    cohorts = ("gender", gender), ("pose", pose), ("view", view)
    return Sample(file, label, f"s{found[1]}", 2 <= int(found[1]) <= 6, cohorts=cohorts)


def _kth(file: Path, name: str) -> Sample | None:
    if not (found := re.fullmatch(r"(person(\d\d))_([a-z]+)_d([1-4])(?:_uncomp)?", name)):
        return None
    cohorts = (("scenario", _KTH_SCENARIOS[found[4]]),)
    return Sample(file, found[3], found[1], int(found[2]) in _KTH_TEST, cohorts=cohorts)


def _weizmann(file: Path, name: str) -> Sample | None:
    people = "daria|denis|eli|ido|ira|lena|lyova|moshe|shahar"
    actions = "bend|jack|jump|pjump|run|side|skip|walk"
    found = re.fullmatch(rf"({people})_(?:({actions})[12]?|(wave[12]))", name)
    return Sample(file, found[2] or found[3], found[1]) if found else None


def _ntu(file: Path, name: str) -> Sample | None:
    found = re.fullmatch(r"s(\d{3})c(\d{3})p(\d{3})r(\d{3})a(\d{3})(?:_rgb)?", name)
    if not found or not 0 < int(found[5]) <= len(ntu.ACTIONS):
        return None
    _, camera, person, take, action = map(int, found.groups())
    cohorts = ("camera", f"camera {camera}"), ("take", f"take {take}")
    return Sample(file, ntu.ACTIONS[action - 1], f"p{person:03}", person not in ntu.TRAINING_PEOPLE, cohorts=cohorts)


_NATIVE: tuple[Callable[[Path, str], Sample | None], ...] = (_biisc, _kth, _weizmann, _ntu)


def read_folder(folder: Path, warn: bool = True) -> list[Sample]:
    """Return the samples in a folder without a table. BIISC, KTH, Weizmann and NTU are known by their file names.

    warn: True to count the files that are skipped, in one line.
    """
    if published := read_published(folder):
        return published
    files = files_in(folder, CLIP_SUFFIXES)
    if len(files) < 2:  # pictures beside clips are their thumbnails
        files = max(files_in(folder, PICTURE_SUFFIXES), files_in(folder, SOUND_SUFFIXES), key=len) or files
    files = files or skeletons_in(folder)
    if not files:
        raise InputError(
            f"{folder}: holds neither labels.csv nor a subfolder of clips, pictures or sounds for each class"
        )
    if warn:
        warn_of_skipped(folder, files)
    for layout in _NATIVE:
        native = [sample for file in files if (sample := layout(file, file.stem.lower()))]
        if len(native) == len(files):
            if not _sorted_by_the_user(folder, native):
                return native
            # The folders' own classes and split hold, and the names still tell the people and cohorts.
            pairs = zip(_by_folder(folder, files), native, strict=True)
            return [replace(own, subject=named.subject, cohorts=named.cohorts) for own, named in pairs]
    return list(_by_folder(folder, files))


def _sorted_by_the_user(folder: Path, native: list[Sample]) -> bool:
    """Tell whether the subfolders say more than a data set's own do, which go by archive, person or class."""
    tops = [[clean_label(part) for part in sample.file.relative_to(folder).parts[:-1]][:1] for sample in native]
    if not all(tops):
        return False
    own = (top in (s.label, s.subject) or top.startswith("nturgb") for [top], s in zip(tops, native, strict=True))
    return len({top for [top] in tops}) > 1 and not all(own)


def _by_folder(folder: Path, files: list[Path]) -> Iterator[Sample]:
    for file in files:
        parts = [clean_label(part) for part in file.relative_to(folder).parts[:-1]]
        split = parts.pop(0) if len(parts) > 1 and parts[0] in ("train", "val", "test") else "train"
        if not parts:
            raise InputError(f"{file}: has no label; move it into its class's subfolder")
        yield Sample(file, parts[0], test=split != "train")
