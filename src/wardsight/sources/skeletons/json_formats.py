"""This module reads the JSON of AlphaPose and OpenPose.

    AlphaPose                          [{"image_id": "12.jpg", "keypoints": [x, y, score, ...], "idx": 3}, ...]
    the same, sorted by person         {"3": {"0012": {"keypoints": [...]}, ...}, ...}
    AlphaPose with --format open       {"12.jpg": {"people": [{"pose_keypoints_2d": [...]}, ...]}, ...}
    AlphaPose with --format cmu        {"12.jpg": {"bodies": [{"joints": [...]}, ...]}, ...}
    OpenPose, a file for each frame    {"people": [{"person_id": [-1], "pose_keypoints_2d": [...]}, ...]}

The layouts follow AlphaPose's `docs/output.md` and its `write_json`, and OpenPose's `doc/02_output.md`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.errors import listed
from wardsight.core.settings import read_text
from wardsight.sources.skeleton_files import frame_files
from wardsight.sources.skeletons import coco
from wardsight.sources.skeletons.coco import CocoPoses, MalformedError

_POINTS = ("keypoints", "pose_keypoints_2d", "pose_keypoints", "joints")
_PEOPLE = ("people", "bodies")
_UNKNOWN = "is JSON, but not AlphaPose's or OpenPose's"


def read_json_file(path: Path) -> CocoPoses:
    """Read one of AlphaPose's files, which holds a whole recording."""
    content = _parsed(path)
    if _people_in(content) is not None:
        raise MalformedError("holds one frame; give the folder that holds all the recording's frames")
    poses = _Collector()
    for frame, person, pose in _poses_in(content):
        poses.add(frame, person, pose)
    if not poses.named:
        raise MalformedError("holds no poses, and so does not tell how long nobody was there")
    return poses.collected(omits_empty=True)


def read_frame_folder(folder: Path) -> CocoPoses:
    """Read a folder with a JSON file for each frame. OpenPose writes one even where there is nobody."""
    poses, by_alphapose = _Collector(), False
    for file in frame_files(folder):
        try:
            if (people := _people_in(content := _parsed(file))) is None:
                raise MalformedError("has no list of people, as each frame has; move it out of the folder")
        except MalformedError as error:
            raise MalformedError(f"{file.name} {error}") from None
        by_alphapose = str(content.get("version")).startswith("AlphaPose")
        poses.number_of(file.name)
        for pose in people:
            poses.add(file.name, pose.get("person_id") if isinstance(pose, dict) else None, pose)
    return poses.collected(omits_empty=by_alphapose)


def _parsed(path: Path) -> Any:
    try:
        return json.loads(read_text(path, coco.MAX_BYTES, "skeletons"), object_hook=_with_arrays)
    except json.JSONDecodeError as error:
        if not error.doc.rstrip().endswith(("]", "}")) or error.pos >= len(error.doc.rstrip()):
            raise MalformedError("is cut short, or is not JSON") from None
        raise MalformedError(f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except ValueError, RecursionError:
        raise MalformedError("is not valid JSON") from None


def _with_arrays(item: dict[str, Any]) -> dict[str, Any]:
    """Turn a pose's numbers into an array as soon as they are parsed, which takes an eighth of the memory."""
    for key in item.keys() & _POINTS:
        with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
            item[key] = np.array(item[key], np.float32)
    return item


def _people_in(frame: Any) -> list[Any] | None:
    lists = [frame.get(key) for key in _PEOPLE] if isinstance(frame, dict) else []
    return next((each for each in lists if isinstance(each, list)), None)


def _poses_in(content: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield each pose's frame, its person and the pose, from any of the layouts of a whole recording."""
    if isinstance(content, list):
        for place, pose in enumerate(content, 1):
            if not (isinstance(pose, dict) and "image_id" in pose):
                raise MalformedError(f"{_UNKNOWN}: item {place} has no image_id")
            yield str(pose["image_id"]), pose.get("idx"), pose
        return
    if not isinstance(content, dict):
        raise MalformedError(_UNKNOWN)
    for key, value in content.items():
        if (people := _people_in(value)) is not None:
            yield from ((key, None, pose) for pose in people)
        elif isinstance(value, dict) and key.isdecimal():
            yield from ((frame, key, pose) for frame, pose in value.items())
        else:
            raise MalformedError(f"{_UNKNOWN}: {key[:40]!r} is neither a frame with people nor a person with frames")


class _Collector:
    """This collects the poses of one recording. `named` has each frame's number by its name."""

    def __init__(self) -> None:
        self.named: dict[str, int] = {}
        self._recordings: set[str] = set()
        self._frames: list[int] = []
        self._ids: list[int] = []
        self._points: list[Floats] = []

    def number_of(self, name: str) -> int:
        """Return a frame's number: the last in a name such as `12.jpg` or `hall_000000000012_keypoints.json`."""
        if name not in self.named:
            if not (found := re.fullmatch(r"(.*?)(\d{1,18})\D*", PureWindowsPath(name).stem[-200:])):
                raise MalformedError(f"the frame {name[:40]!r} has no number in its name, so its time is unknown")
            self._recordings.add(found[1])
            self.named[name] = int(found[2])
        return self.named[name]

    def add(self, frame: str, person: Any, pose: Any) -> None:
        """Take one pose, as it was parsed."""
        self._frames.append(self.number_of(frame))
        try:
            self._ids.append(_person_number(person))
            self._points.append(_coco_points(pose))
        except MalformedError as error:
            raise MalformedError(f"a pose in frame {frame[:60]} {error}") from None

    def collected(self, omits_empty: bool) -> CocoPoses:
        """Return all the poses."""
        if len(self._recordings) > 1:
            names = listed([repr(name) for name in sorted(self._recordings)], 4)
            raise MalformedError(f"holds frames of several recordings, whose names begin with {names}; keep them apart")
        points = np.array(self._points, np.float32).reshape(-1, coco.COUNT, 3)
        numbers = np.unique(list(self.named.values()))
        return CocoPoses(np.array(self._frames, int), np.array(self._ids, int), points, numbers, omits_empty)


def _person_number(given: Any) -> int:
    while isinstance(given, list) and given:  # both programs wrap it in a list at times
        given = given[0]
    if given in (None, []):
        return -1
    with suppress(TypeError, ValueError, OverflowError):
        if (number := float(given)).is_integer() and abs(number) < 2**30:
            return max(int(number), -1)
    raise MalformedError(f"has {str(given)[:20]!r} where a person's number should be")


def _coco_points(pose: Any) -> Floats:
    values = next((pose[key] for key in _POINTS if key in pose), None) if isinstance(pose, dict) else None
    if not isinstance(values, np.ndarray):
        raise MalformedError("has no list of numbers for its keypoints")
    if values.size % 3 or values.size // 3 not in coco.IN_LAYOUT:
        counts = listed([str(count) for count in coco.IN_LAYOUT])
        raise MalformedError(f"has {values.size} numbers, which are not x, y and score of any of {counts} joints")
    return values.reshape(-1, 3)[coco.IN_LAYOUT[values.size // 3]]
