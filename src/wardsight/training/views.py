"""A view shows a training clip as a worse camera would.

Poses are read again from the altered pictures, so the skeleton network meets the pose network's real mistakes.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import Frame

VIEWS = ("plain", "close", "night", "above", "face", "coarse")
ALTERED_VIEWS = 3
"""Each clip is shown in this many of the views after the first."""


@dataclass(frozen=True)
class View:
    """A view is a fixed change of a clip's frames.

    warp: the (3, 3) homography from displayed pixels to the view's. size: the view's width and height.
    gain: multiplies the brightness. noise: its deviation in grey levels; a noisy view is also grey.
    quality: the JPEG quality out of 100, or 0 for no compression.
    """

    warp: Floats
    size: tuple[int, int]
    gain: float = 1.0
    noise: float = 0.0
    quality: int = 0

    def apply(self, frame: Frame) -> Frame:
        """Return the frame as this view shows it."""
        zoom = frame.size[0] / frame.pixels.shape[1]
        warp = self.warp @ np.diag([zoom, zoom, 1])
        pixels = cv2.warpPerspective(frame.pixels, warp, self.size, borderMode=cv2.BORDER_REPLICATE)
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
    return View(np.asarray(warp, float), (int(shown[0]), int(shown[1])), rng.uniform(0.7, 1.4), noise, quality)
