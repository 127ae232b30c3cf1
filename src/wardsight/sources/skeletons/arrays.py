"""This module reads COCO-17 poses from NumPy's `.npy` and `.npz` files. Nothing is unpickled."""

import zlib
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from wardsight.core.arrays import Bools, Floats, Tensors
from wardsight.core.errors import listed
from wardsight.sources.skeletons import coco
from wardsight.sources.skeletons.coco import CocoPoses, MalformedError

_POINTS = ("keypoints", "keypoint")
_SCORES = ("scores", "keypoint_scores", "keypoint_score")
_PEOPLE_FIRST = "keypoint"
"""PYSKL and MMAction2 give this name to an array of (people, frames, joints, 2)."""
_PICKLE_MARK = b"\x80"
_SMOOTHER = 3
"""Of two axes, that along which poses change so many times less is time."""


def read_arrays(path: Path) -> CocoPoses:
    """Read an array of (frames, 17, 2 or 3), which may have one more axis for people, before or after the frames."""
    arrays = _loaded(path)
    name = next((name for name in _POINTS if name in arrays), None) or _only_name(arrays)
    points = arrays[name]
    if points.ndim not in (3, 4) or points.shape[-2] != coco.COUNT or points.shape[-1] not in (2, 3) or not points.size:
        raise MalformedError(f"has the shape {points.shape}; give (frames, 17, 3) or (frames, people, 17, 3)")
    points = _with_scores(points, next((arrays[name] for name in _SCORES if name in arrays), None))
    if points.ndim == 3:
        points = points[:, None]
    elif name == _PEOPLE_FIRST or not _frames_come_first(points):
        points = points.swapaxes(0, 1)
    frames, _ = found = np.nonzero(_are_poses(points))
    fps, size = _numbers(arrays, "fps", 1), _numbers(arrays, "img_shape", 2)
    return CocoPoses(
        frames,
        ids=np.full(len(frames), -1),  # most programs order each frame's people by their scores
        points=points[found],
        listed=np.arange(len(points)),
        fps=fps[0] if fps else None,
        size=(round(size[1]), round(size[0])) if size else None,
    )


def _loaded(path: Path) -> Tensors:
    """Return the arrays that may be needed, by name. An `.npy` file's one array has the name of the file."""
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            _check_size(content.nbytes)
            arrays = {path.name: content}
        else:
            with content:
                _check_size(sum(member.file_size for member in content.zip.infolist()))
                known = [name for name in content if name in (*_POINTS, *_SCORES, "fps", "img_shape")]
                arrays = {name: np.asarray(content[name]) for name in (known if {*known} & {*_POINTS} else content)}
    except MalformedError:
        raise
    except (ValueError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
        with path.open("rb") as file:
            pickled = file.read(1) == _PICKLE_MARK or "object" in str(error).lower()
        if pickled:
            raise MalformedError("holds pickled objects, which are never opened; save arrays of numbers") from None
        raise MalformedError("is not a NumPy file, or is damaged") from None
    if odd := [name for name, values in arrays.items() if values.dtype.kind not in "fiub"]:
        raise MalformedError(f"the array {odd[0][:40]!r} does not hold numbers")
    with np.errstate(over="ignore"):
        return {name: np.array(values, np.float32) for name, values in arrays.items()}


def _check_size(size: int) -> None:
    if size > coco.MAX_BYTES:
        raise MalformedError(f"is over the limit of {coco.MAX_BYTES:,} bytes for skeletons")


def _only_name(arrays: Tensors) -> str:
    names = [name for name in arrays if name not in (*_SCORES, "fps", "img_shape")]
    if len(names) != 1:
        raise MalformedError(f"has no array named keypoints; it has {listed(list(arrays), 8) or 'none'}")
    return names[0]


def _numbers(arrays: Tensors, name: str, count: int) -> list[float] | None:
    if name not in arrays:
        return None
    values = arrays[name].ravel()[:count]
    if len(values) < count or not ((values > 0.5) & (values <= 1e6)).all():
        raise MalformedError(f"its {name} is not {'a positive number' if count == 1 else 'a height and a width'}")
    return [float(value) for value in values]


def _with_scores(points: Floats, scores: Floats | None) -> Floats:
    """Return (..., 17, 3) points. With no scores, every joint counts as seen unless it lies at 0, 0."""
    if scores is None:
        return points if points.shape[-1] == 3 else np.concatenate([points, points.any(-1, keepdims=True)], -1)
    if scores.shape not in (points.shape[:-1], (*points.shape[:-1], 1)):
        raise MalformedError(f"its scores have the shape {scores.shape}, and its keypoints {points.shape}")
    return np.concatenate([points[..., :2], scores.reshape(*points.shape[:-1], 1)], -1)


def _are_poses(points: Floats) -> Bools:
    """Return a mask that is False for the zeros or NaNs which pad a frame with fewer people."""
    return np.nan_to_num(points[..., :2]).any((-2, -1))


def _frames_come_first(points: Floats) -> bool:
    """Tell which of the first two axes is time: poses are much alike from frame to frame, and people are not."""
    if 1 in points.shape[:2]:
        return bool(points.shape[1] == 1)
    along_first, along_second = _usual_step(points), _usual_step(points.swapaxes(0, 1))
    if max(along_first, along_second) > _SMOOTHER * min(along_first, along_second):
        return along_first < along_second
    raise MalformedError(
        f"has the shape {points.shape}, in which either of the first two axes may be time;"
        f" save it in an .npz as {_PEOPLE_FIRST}, with the people first"
    )


def _usual_step(points: Floats) -> float:
    """Return the median distance in pixels between neighbouring poses along the first axis, or infinity with none."""
    there = _are_poses(points)
    steps = np.nan_to_num(np.abs(np.diff(points[..., :2], axis=0)))[there[1:] & there[:-1]]
    return float(np.median(np.median(steps.sum(-1), -1))) if len(steps) else np.inf
