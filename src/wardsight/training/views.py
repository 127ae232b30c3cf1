"""A view shows a training clip as a worse camera would.

Poses are read again from the altered pictures, so the skeleton network meets the pose network's real mistakes.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import Frame

VIEWS = ("plain", "close", "night", "above", "face", "coarse")
WORSE_CAMERAS = ("grey and noisy", "dim", "half size", "5 frames a second")
ALTERED_VIEWS = 3
"""Each clip is shown in this many of the views after the first."""


@dataclass(frozen=True)
class Cover:
    """A cover hides one part of every frame, as a piece of furniture or a blanket does.

    outline: its (corners, 2) in displayed pixels. texture: a small RGB picture that is stretched over the frame.
    """

    outline: Floats
    texture: Pixels

    def over(self, frame: Frame) -> Pixels:
        """Return the frame's picture with the cover on it."""
        height, width = frame.shape[:2]
        outline = (self.outline * width / frame.size[0]).astype(np.int32)
        mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], (1,))
        texture = cv2.resize(self.texture, (width, height), interpolation=cv2.INTER_CUBIC)
        return np.where(mask[..., None], texture, frame.pixels).astype(np.uint8)


@dataclass(frozen=True)
class View:
    """A view is a fixed change of a clip's frames.

    warp: the (3, 3) homography from displayed pixels to the view's. size: the view's width and height.
    gain: multiplies the brightness. noise: its deviation in grey levels; a noisy view is also grey.
    quality: the JPEG quality out of 100, or 0 for no compression.
    cover: what hides a part of the picture, if anything.
    every: one tick in this many has a frame.
    """

    warp: Floats
    size: tuple[int, int]
    gain: float = 1.0
    noise: float = 0.0
    quality: int = 0
    cover: Cover | None = None
    every: int = 1

    def apply(self, frame: Frame) -> Frame:
        """Return the frame as this view shows it."""
        zoom = frame.size[0] / frame.pixels.shape[1]
        warp = self.warp @ np.diag([zoom, zoom, 1])
        covered = self.cover.over(frame) if self.cover else frame.pixels
        pixels = cv2.warpPerspective(covered, warp, self.size, borderMode=cv2.BORDER_REPLICATE)
        pixels = cv2.convertScaleAbs(pixels, alpha=self.gain)
        if self.noise:
            grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
            grain = np.random.default_rng(frame.tick).standard_normal(grey.shape, np.float32) * self.noise
            pixels = np.clip(grey + grain, 0, 255).astype(np.uint8)
        if self.quality:
            _, packed = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, self.quality])
            pixels = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
        return replace(frame, image=np.asarray(pixels), size=self.size)

    def move_boxes(self, xyxy: Floats) -> Floats:
        """Return where (boxes, 4) boxes of the plain clip lie in this view."""
        corners = xyxy[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2).astype(float)
        moved = cv2.perspectiveTransform(corners, self.warp)
        return boxes.clipped(np.hstack([moved.min(1), moved.max(1)]), self.size[::-1])


def make_view(name: str, size: tuple[int, int], xyxy: Floats, rng: np.random.Generator) -> View:
    """Draw a random view of the kind `name`, for a clip of this size whose main person has the boxes `xyxy`."""
    whole = np.array([0, 0, *size], float)
    part = whole
    tall = float(np.median(boxes.extent(xyxy).max(1)))
    if name in ("close", "face"):  # cut off between the chest and the thighs, or just below the shoulders
        share = rng.uniform(0.38, 0.62) if name == "close" else rng.uniform(0.24, 0.36)
        waist = np.percentile(xyxy[:, 1] + share * boxes.extent(xyxy).max(1), 80)
        reach = tall * np.array([-0.55, -rng.uniform(0.1, 0.3), 0.55, 0])
        part = boxes.clipped(np.array([*xyxy[:, :2].min(0), xyxy[:, 2].max(), waist]) + reach, size[::-1])
        zoom = min(640 / boxes.extent(part)[0], 300 / boxes.extent(part)[1])
    elif name == "night":  # small, grey and noisy
        zoom = np.clip(rng.uniform(75, 130) / tall, 0.35, 1)
    elif name == "coarse":  # as small as can be judged, or badly compressed
        zoom = np.clip(rng.uniform(58, 120) / tall, 0.25, 1)
    else:
        zoom = min(1, 640 / max(size))
    shown = np.maximum(boxes.extent(part) * zoom, 32).astype(int)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) - 0.5
    seen = corners * shown
    if name == "above":  # foreshortened, narrower at the feet, and mounted askew
        seen *= [1, rng.uniform(0.7, 0.95)]
        seen[2:, 0] *= rng.uniform(0.7, 0.95)
        seen = seen @ cv2.getRotationMatrix2D((0, 0), rng.uniform(-12, 12), 1)[:, :2]
    if name == "above" or rng.random() < 0.5:
        seen[:, 0] *= -1
    source = boxes.centre(part) + corners * boxes.extent(part)
    warp = cv2.getPerspectiveTransform(source.astype(np.float32), (seen + shown / 2).astype(np.float32))
    noise = rng.uniform(2, 9) if name == "night" else 0
    quality = {"night": 45, "coarse": int(np.interp(zoom * tall, [60, 110], [70, 12]))}.get(name, 0)
    gain = rng.uniform(0.7, 1.4)
    cover = _cover(name, xyxy, rng) if name in ("furniture", "blanket") else None
    return View(np.asarray(warp, float), (int(shown[0]), int(shown[1])), gain, noise, quality, cover)


def worse_camera(name: str, size: tuple[int, int]) -> View:
    """Return one of `WORSE_CAMERAS`, for a clip of this size. These views measure a model, and never train one."""
    zoom = 0.5 if name == "half size" else 1.0
    plain = View(np.diag([zoom, zoom, 1]), (int(size[0] * zoom), int(size[1] * zoom)))
    return {
        "grey and noisy": replace(plain, noise=8, quality=70),
        "dim": replace(plain, gain=0.3, quality=70),
        "half size": replace(plain, quality=70),
        "5 frames a second": replace(plain, every=2),
    }[name]


def _cover(name: str, xyxy: Floats, rng: np.random.Generator) -> Cover:
    """Draw furniture in front of up to half of where the person ends, or a blanket over most of where they start."""
    blanket = name == "blanket"
    box = boxes.grown(xyxy[0] if blanket else xyxy[-1], 0.1)
    width, height = boxes.extent(box)
    share = rng.uniform(0.55, 0.75) if blanket else rng.uniform(0.3, 0.5)
    if height > width:
        box[1] = box[3] - share * height
    elif rng.random() < 0.5:
        box[0] = box[2] - share * width
    else:
        box[2] = box[0] + share * width
    outline = box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2) + rng.normal(0, 0.03 * min(width, height), (4, 2))
    colour = rng.uniform(60, 220) + rng.normal(0, 20, 3)
    folds = rng.normal(0, 14 if blanket else 4, (24, 24, 1))
    return Cover(outline, np.clip(colour + folds, 0, 255).astype(np.uint8))
