"""Another program's skeletons become the people of each tick, as a track file holds them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Ints
from wardsight.core.errors import InputError
from wardsight.core.people import People
from wardsight.sources.sampling import tick_at
from wardsight.sources.skeleton_files import ARRAY_SUFFIXES, SkeletonOptions
from wardsight.sources.skeletons import coco
from wardsight.sources.skeletons.arrays import read_arrays
from wardsight.sources.skeletons.checks import check_values, find_axes
from wardsight.sources.skeletons.coco import CocoPoses, MalformedError
from wardsight.sources.skeletons.json_formats import read_frame_folder, read_json_file
from wardsight.sources.skeletons.lifting import lift
from wardsight.sources.skeletons.linking import link_poses, rows_by_tick
from wardsight.sources.trackfile import MAX_PEOPLE

MAX_HOURS = 24
MIN_FPS = 2


def read_skeletons(path: Path, options: SkeletonOptions, notes: list[str]) -> Iterator[People]:
    """Read a file or a folder of frames, and return its people tick by tick. Raises `InputError` at once if it cannot.

    notes: gets a line for each thing that was assumed.
    """
    try:
        poses = _cleaned(_read(path), notes)
        if (fps := options.fps or poses.fps) is None:
            raise MalformedError("skeletons do not tell their frame rate; give it, as in --fps 25")
        timeline = _timeline(poses, fps)
        ticks, ids, points = _tracked(poses, timeline, notes)
        axes, note = (options.axes, None) if options.axes else find_axes(points, ids)
    except MalformedError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    notes += [note] if note else []
    return _people(timeline, ticks, ids, points[..., [1, 0, 2]] if axes == "yx" else points, poses.size)


def _read(path: Path) -> CocoPoses:
    if path.is_dir():
        return read_frame_folder(path)
    return read_arrays(path) if path.suffix.lower() in ARRAY_SUFFIXES else read_json_file(path)


def _cleaned(poses: CocoPoses, notes: list[str]) -> CocoPoses:
    """Give a score of 0 to each joint that lacks a place or a score, leave out poses with no place, and check them."""
    finite = np.isfinite(poses.points)
    points = np.where(finite, poses.points, 0)
    placed = finite[..., :2].all(-1) & points[..., :2].any(-1)
    kept = placed.any(1)
    if unscored := int((kept & ~finite[..., 2].any(1)).sum()):
        notes.append(f"{unscored} of {kept.sum()} poses have no scores, as interpolated ones do, and are not judged")
    points[..., 2] *= placed
    # A joint with no place is put on another, so that it widens no box.
    stand_in = points[np.arange(len(points)), placed.argmax(1), None, :2]
    points[..., :2] = np.where(placed[..., None], points[..., :2], stand_in)
    check_values(points[kept])
    return replace(poses, frames=poses.frames[kept], ids=poses.ids[kept], points=points[kept])


def _timeline(poses: CocoPoses, fps: float) -> dict[int, int]:
    """Return the tick of each frame that is analysed, by its number, in order. Frame 0 is at time 0."""
    if (last := int(poses.listed[-1])) / fps > MAX_HOURS * 3600:
        raise MalformedError(f"frame {last} lies beyond the limit of {MAX_HOURS} hours; number the frames from 0")
    step = int(np.diff(poses.listed).min()) if len(poses.listed) > 1 else 1  # a program may skip frames
    if fps / step < MIN_FPS:
        raise MalformedError(f"has {fps / step:.2g} frames a second, and actions need {MIN_FPS} or more")
    numbers = poses.listed.tolist()
    if poses.omits_empty:
        pairs = zip([numbers[0] % step - step, *numbers], numbers, strict=False)
        numbers = [each for before, at in pairs for each in (*range(before + step, at - step + 1, step), at)]
    first_at: dict[int, int] = {}
    for number in numbers:
        first_at.setdefault(tick_at(number / fps, step / fps), number)
    return {number: tick for tick, number in first_at.items()}


def _tracked(poses: CocoPoses, timeline: dict[int, int], notes: list[str]) -> tuple[Ints, Ints, Floats]:
    """Return the tick, the person number and the points of each pose in the analysed frames, in order of time."""
    rows = np.flatnonzero(np.isin(poses.frames, list(timeline)))
    rows = rows[np.argsort(poses.frames[rows], kind="stable")]
    ticks = np.array([timeline[number] for number in poses.frames[rows].tolist()], int)
    ids, points = poses.ids[rows], poses.points[rows]
    if np.bincount(ticks).max(initial=0) > MAX_PEOPLE:
        raise MalformedError(f"is over the limit of {MAX_PEOPLE:,} people in a frame")
    if ids.any() and ids.min() >= 0:  # without tracking, AlphaPose numbers everyone 0, and OpenPose -1
        if len(np.unique(np.c_[ticks, ids], axis=0)) == len(ids):
            return ticks, ids + (ids.min() == 0), points
        notes.append("it gives two people in a frame one number, so everyone is numbered anew")
    return ticks, link_poses(ticks, points), points


def _people(
    timeline: dict[int, int], ticks: Ints, ids: Ints, points: Floats, size: tuple[int, int] | None
) -> Iterator[People]:
    poses, metre = lift(points)
    xyxy = np.where(metre[:, None] > 0, joints.box_around(poses, metre), boxes.grown(coco.box_around(points), 0.1))
    xyxy = np.maximum(xyxy + np.array([0, 0, 1, 1]) * (boxes.area(xyxy)[:, None] < 1), 0).astype(np.float32)
    width, height = size or np.ceil(xyxy[:, 2:].max(0, initial=1)).astype(int).tolist()
    rows_at = {int(ticks[rows[0]]): rows for rows in rows_by_tick(ticks)}
    for number, tick in timeline.items():
        rows = rows_at.get(tick, ids[:0])
        yield People(
            tick, number + 1, (width, height), ids[rows].astype(np.int32), xyxy[rows], poses[rows], metre[rows]
        )
