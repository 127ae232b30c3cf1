"""This module tells other programs' skeleton files from other files, and holds what a user must say of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

JSON_SUFFIX = ".json"
NAMED_ARRAYS_SUFFIX = ".npz"
"""Only a file of this kind can tell its own frame rate."""
ARRAY_SUFFIXES = frozenset({".npy", NAMED_ARRAYS_SUFFIX})
SKELETON_SUFFIXES = ARRAY_SUFFIXES | {JSON_SUFFIX}

_HEAD_BYTES = 4096
_ONE_FRAME = re.compile(rb'[^{\[]*\{[^{\[]*"(people|bodies)"\s*:\s*\[')
_ANY_POSE = re.compile(rb'"(keypoints|pose_keypoints(_2d)?|joints)"\s*:\s*\[\s*[-\dN]')

Axes = Literal["xy", "yx"]


@dataclass(frozen=True)
class SkeletonOptions:
    """These say what skeleton files do not.

    fps: their frames a second. axes: the order of each point's coordinates. None takes each from the file.
    """

    fps: float | None = None
    axes: Axes | None = None


def holds_skeletons(path: Path) -> bool:
    """Tell whether a path that a user gave is to be read as another program's skeletons."""
    return holds_frames(path) if path.is_dir() else path.suffix.lower() in SKELETON_SUFFIXES


def holds_frames(path: Path) -> bool:
    """Tell whether a path is a folder with a JSON file for each frame, which is one recording."""
    return any(map(_is_one_frame, frame_files(path)))


def frame_files(folder: Path) -> list[Path]:
    """Return the JSON files directly in a folder, in order, without hidden ones."""
    return sorted(path for path in folder.glob("*") if path.suffix.lower() == JSON_SUFFIX and path.name[0] != ".")


def recordings_among(files: Sequence[Path]) -> list[Path]:
    """Return the recordings that these arrays and JSON files make up. A folder of single frames is one recording."""
    frame_folders: set[Path] = set()
    whole = []
    for file in files:
        if file.suffix.lower() in ARRAY_SUFFIXES:
            whole.append(file)
        elif file.parent in frame_folders or _is_one_frame(file):
            frame_folders.add(file.parent)
        elif _ANY_POSE.search(_head_of(file)):
            whole.append(file)
    copies = {file.with_name("sep-json") for file in whole}  # where AlphaPose writes the same frames again
    return sorted([*whole, *(frame_folders - copies)])


def _is_one_frame(file: Path) -> bool:
    return bool(_ONE_FRAME.match(_head_of(file)))


def _head_of(file: Path) -> bytes:
    try:
        with file.open("rb") as content:
            return content.read(_HEAD_BYTES)
    except OSError:
        return b""
