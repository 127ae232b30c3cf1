"""These examples show nobody: parts of empty rooms, and the same rooms with a poster of someone pasted on a wall."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from falls.cached_views import CachedView
from falls.clips import DATA, Clip
from falls.position_head import Examples
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.perception import siglip
from wardsight.perception.detector import DETECTOR
from wardsight.perception.position import CLASSES, CUES, NOBODY, POSTER, SETTINGS, body_cues, embed_crop, surroundings
from wardsight.runtime import array_cache
from wardsight.runtime.cache import digest_of

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from empty_rooms import empty_room, empty_rows

OBJECTS, PLACES, POSTERS = 5, 4, 6
"""Each empty room gives up to so many crops of objects in it, of random places, and of posters."""


def scenery(row: dict[str, str], views: Sequence[CachedView]) -> Examples:
    """Return the examples from one of `empty_rows`. views: those from which the posters' people are cut."""
    file = DATA / row["clips"].split()[0]
    clip = Clip(file, "urfall" if file.parent.name == "videos" else file.parent.name, "empty", False, None)
    key = f"scenery-{digest_of(row, OBJECTS, PLACES, POSTERS, CUES, SETTINGS.crop_scale)}.{siglip.PICTURES.name}"
    if (arrays := array_cache.recall(key)) is None:
        rng = np.random.default_rng(int(clip.digest, 16))
        embeddings, cues, classes = [], [], []
        for pixels, box, shown in _pictures(empty_room(row), views, rng):
            size = pixels.shape[1], pixels.shape[0]
            embeddings.append(embed_crop(_degraded(pixels, rng), size, surroundings(box, size)))
            cues.append(body_cues(box, size) * (shown == POSTER or rng.random() < 0.5))
            classes.append(shown)
        arrays = {"embeddings": np.array(embeddings), "cues": np.array(cues), "classes": np.array(classes)}
        array_cache.keep(key, arrays)
    count = len(arrays["classes"])
    allowed = np.eye(len(CLASSES), dtype=bool)[arrays["classes"]]
    return Examples(
        arrays["embeddings"], arrays["cues"], allowed, np.full(count, clip.group), np.full(count, clip.fold)
    )


def training_rooms() -> list[dict[str, str]]:
    """Return the rows of the empty rooms that come from training clips."""
    return empty_rows("train")


def _pictures(
    room: Pixels, views: Sequence[CachedView], rng: np.random.Generator
) -> Iterator[tuple[Pixels, Floats, int]]:
    size = np.array(room.shape[1::-1])
    objects, _ = DETECTOR.detect_things(room, 0.5)
    large = objects.xyxy[boxes.extent(objects.xyxy).max(1) > 0.12 * size[1]]
    for box in rng.permutation(large)[:OBJECTS]:
        yield room, box, NOBODY
    for _ in range(PLACES):
        middle, half = rng.uniform([0.1, 0.4], [0.9, 0.9]) * size, rng.uniform(0.08, 0.25) * size[1]
        yield room, np.r_[middle - half, middle + half], NOBODY
    for _ in range(POSTERS):
        yield *with_poster(room, *_someone(views[rng.integers(len(views))], rng), rng), POSTER


def _someone(view: CachedView, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """Return a picture of someone with a little of their surroundings, and their box in it."""
    frame, people = next(step for step in view.features.steps() if len(step[1].ids))
    box = people.xyxy[boxes.area(people.xyxy).argmax()] * frame.shape[1] / frame.size[0]
    part = boxes.clipped(boxes.grown(box, rng.uniform(0.03, 0.25)), frame.shape)
    return frame.pixels[boxes.crop_slices(part)], box - np.tile(part[:2], 2)


def with_poster(room: Pixels, picture: Pixels, box: Floats, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """Return the room with a picture hung askew in its upper part, and where the picture's box then lies."""
    (height, width), border = room.shape[:2], int(rng.choice([0, 0.02, 0.05]) * max(picture.shape))
    framed = cv2.copyMakeBorder(picture, *[border] * 4, cv2.BORDER_CONSTANT, value=[int(rng.integers(256))] * 3)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * framed.shape[1::-1]
    zoom = rng.uniform(0.16, 0.42) * height / max(framed.shape)
    hung = corners * zoom
    hung += rng.uniform(0, [width - hung[2, 0], 0.62 * height - hung[2, 1]]) + rng.normal(0, 0.007 * height, (4, 2))
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), hung.astype(np.float32))
    # A poster is lit as its room is, and the camera blurs both alike.
    lit = cv2.GaussianBlur(framed, (0, 0), 0.5 / zoom) * np.clip(room.mean((0, 1)) / 128, 0.2, 1.1)
    layers = cv2.warpPerspective(np.dstack([lit, np.ones(lit.shape[:2])]), warp, (width, height))
    pasted = (room * (1 - layers[..., 3:]) + layers[..., :3]).clip(0, 255).astype(np.uint8)
    return pasted, cv2.perspectiveTransform((box + border).reshape(1, 2, 2).astype(float), warp).ravel()


def _degraded(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Return the picture compressed, and perhaps grey, dim or noisy."""
    values = pixels.astype(np.float32) * rng.choice([1, 1, 1, 0.4])
    if rng.random() < 0.3:
        values[:] = values.mean(2, keepdims=True) + rng.normal(0, rng.uniform(0, 8), (*values.shape[:2], 1))
    _, packed = cv2.imencode(".jpg", values.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
