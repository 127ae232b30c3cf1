"""This module picks pictures from training clips, and has DETR, the tracker and BlazePose label the people in them."""

import csv
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from falls.clips import DATA

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels, Tensors
from wardsight.core.people import People
from wardsight.perception.detector import DETECTOR, SURE
from wardsight.perception.finders import POSES_BY_LARGE_DETECTOR
from wardsight.perception.pose import POSE_ESTIMATOR, Pose, Region
from wardsight.runtime import array_cache
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording
from wardsight.training.clip_features import ClipFeatures, key_for
from wardsight.training.datasets.inspection import content_digest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from cutouts import HELD_OUT_SUBJECTS, outline_of
from empty_rooms import empty_room, empty_rows

PICTURES = {
    "arid": 2, "wlasl": 2, "urfunny": 3, "ucf101": 5, "tvhi": 2, "hmdb": 3,
    "beds": 12, "coffee": 10, "lab": 4, "urfall": 12, "biisc": 5,
}  # fmt: skip
"""So many pictures are taken from each clip of a group."""
BUSY = ("tvhi", "hmdb")
"""These have cuts and bystanders, which the tracker follows poorly, so DETR labels each picture afresh."""


@dataclass(frozen=True)
class Picture:
    """This is one picture with its n people.

    xyxy: (n, 4) boxes. scores: (n,) those below `SURE` are neither taught as people nor as background.
    regions: (n, 4) the centre and the `up` of each pose's `Region`, or NaN without a pose.
    masks: (n, height, width) each person's opacity from 0 to 255, or all 0 if it is not known.
    whole: (n,) True for someone with a mask who is in view from head to foot.
    held_out: True if it must not be learnt from: the lab, five people of BIISC, and an eighth of HMDB51's films.
    """

    pixels: Pixels
    xyxy: Floats
    scores: Floats
    regions: Floats
    masks: Pixels
    whole: Floats
    group: str = ""
    held_out: bool = False


def labelled_pictures() -> Iterator[Picture]:
    """Yield the pictures of all training clips and empty rooms. Each clip's are cached."""
    for file, group, held_out in _clips():
        digest = content_digest(file)
        key = f"{digest}-detector-labels-1-{PICTURES[group]}"
        if (arrays := array_cache.recall(key)) is None:
            array_cache.keep(key, arrays := _label_clip(file, digest, group))
        for number in sorted({name.split(".")[0] for name in arrays}):
            fields = {name.split(".")[1]: array for name, array in arrays.items() if name.startswith(f"{number}.")}
            yield Picture(**fields, group=group, held_out=held_out)
    for row in empty_rows("train"):
        key = f"{content_digest(DATA / row['clips'].split()[0])}-empty-{row['method']}"
        if (arrays := array_cache.recall(key)) is None:
            array_cache.keep(key, arrays := _label(empty_room(row), np.zeros((0, 4)), np.zeros(0), []))
        yield Picture(**arrays, group="empty", held_out="/lab/" in row["clips"])


def _clips() -> Iterator[tuple[Path, str, bool]]:
    for folder in ("biisc", "rooms", "urfall", "everyday", "hmdb"):
        for row in csv.DictReader((DATA / folder / "labels.csv").read_text().splitlines()):
            # All of BIISC has one background, so two of its eight actions are enough.
            if row["split"] == "train" and (folder != "biisc" or row["label"] in ("cough", "sneeze")):
                group = row["file"].split("/")[0] if folder in ("rooms", "everyday") else folder
                subject = row.get("subject", "")
                film = folder == "hmdb" and int(subject.removeprefix("film-"), 16) % 8 == 0
                yield DATA / folder / row["file"], group, film or group == "lab" or subject in HELD_OUT_SUBJECTS


def _label_clip(file: Path, digest: str, group: str) -> Tensors:
    tracked = ClipFeatures(file, key_for(digest, POSES_BY_LARGE_DETECTOR), POSES_BY_LARGE_DETECTOR).people()
    # A frame with fewer people than is usual in its clip probably has someone who was missed.
    usual = 0 if group in BUSY else max(np.median([len(people.ids) for people in tracked]), 1)
    usable = [people for people in tracked if len(people.ids) >= usual]
    places = ((np.arange(PICTURES[group]) + 0.5) / PICTURES[group] * len(usable)).astype(int)
    chosen = {usable[place].tick: usable[place] for place in places} if usable else {}
    arrays = {}
    for frame in open_recording(Source.at(file)).frames():
        if people := chosen.get(frame.tick):
            labels = _detected(frame.pixels) if group in BUSY else _tracked(frame.pixels, people)
            arrays |= {f"{frame.tick}.{name}": np.ascontiguousarray(array) for name, array in labels.items()}
    return arrays


def _detected(pixels: Pixels) -> Tensors:
    found = DETECTOR.detect(pixels)
    large = boxes.extent(found.xyxy).max(1) > 70
    wanted = (found.scores >= SURE) & large & (np.cumsum(large) <= 3)
    poses = [POSE_ESTIMATOR.find(pixels, box) if want else None for box, want in zip(found.xyxy, wanted, strict=True)]
    return _label(pixels, found.xyxy, found.scores, poses)


def _tracked(pixels: Pixels, people: People) -> Tensors:
    zoom = pixels.shape[1] / people.size[0]
    poses = []
    for body, metre in zip(people.poses[..., :2] * zoom, people.metre * zoom, strict=True):
        hips, shoulders = body[joints.HIPS].mean(0), body[joints.SHOULDERS].mean(0)
        up = (shoulders - hips) / max(np.linalg.norm(shoulders - hips), 1e-3) * 1.15 * metre
        poses.append(POSE_ESTIMATOR.read(pixels, Region(hips, up)) if metre else None)
    return _label(pixels, people.xyxy * zoom, np.ones(len(poses)), poses, outline=True)


def _label(pixels: Pixels, xyxy: Floats, scores: Floats, poses: list[Pose | None], outline: bool = False) -> Tensors:
    """outline: True to take each box from the mask, since a tracked box holds only the joints that are seen."""
    xyxy = xyxy.astype(np.float32)
    regions = np.full((len(xyxy), 4), np.nan, np.float32)
    masks = np.zeros((len(xyxy), *pixels.shape[:2]), np.uint8)
    whole = np.zeros(len(xyxy), np.uint8)
    for index, pose in enumerate(poses):
        if pose is None or boxes.iou(pose.box, xyxy[index]) < 0.4:
            continue
        regions[index] = *pose.region.centre, *pose.region.up
        mask, around = outline_of(pixels, pose)
        if outline and boxes.iou(around, xyxy[index]) > 0.5:
            xyxy[index] = around
        if boxes.iou(around, xyxy[index]) > 0.75:
            masks[index] = mask * 255
            whole[index] = (around[:2] > 0).all() and (around[2:] < pixels.shape[1::-1]).all()
            whole[index] &= (pose.joints[joints.ANKLES, 3] > joints.SEEN).any()
    return {"pixels": pixels, "xyxy": xyxy, "scores": scores, "regions": regions, "masks": masks, "whole": whole}
