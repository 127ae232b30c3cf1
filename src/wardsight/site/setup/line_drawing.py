"""This module turns a picture into a few lines, on which an admin can find a room's beds and doors."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import BaseModel

from wardsight.core.arrays import Floats, Pixels


@dataclass(frozen=True)
class DrawingSettings:
    """These numbers keep the outlines of furniture, and lose faces and writing. They were set by eye.

    side: the drawing's longer side. The other lengths are in its units.
    blur: detail below about twice this is lost.
    edge_share, least_slope: edges start at this share of the steepest slopes, but never below this slope.
    shortest: a line that spans less is left out.
    straightening: a line may stray this far from the edge that it follows.
    margin: each person's box is widened by this share of its size before it is emptied.
    """

    side: int = 480
    blur: float = 1.6
    edge_share: float = 0.12
    least_slope: float = 16.0
    shortest: int = 16
    straightening: float = 1.5
    margin: float = 0.1


SETTINGS = DrawingSettings()


class LineDrawing(BaseModel):
    """A line drawing has no shades and no colours. path: its lines, as the data of an SVG path."""

    width: int
    height: int
    path: str


def line_drawing(pixels: Pixels, people: Floats) -> LineDrawing:
    """Draw a (height, width, 3) RGB picture. people: (n, 4) boxes in shares of it, in which nothing is drawn."""
    zoom = SETTINGS.side / max(pixels.shape[:2])
    height, width = (max(round(side * zoom), 1) for side in pixels.shape[:2])
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (width, height), interpolation=cv2.INTER_AREA)
    grey = cv2.GaussianBlur(grey, (0, 0), SETTINGS.blur)
    across, down = cv2.spatialGradient(grey)
    strong = max(float(np.quantile(np.hypot(across, down), 1 - SETTINGS.edge_share)), SETTINGS.least_slope)
    edges = cv2.Canny(across, down, strong / 2.5, strong, L2gradient=True)
    for box in people * np.tile((width, height), 2):
        margin = (box[2:] - box[:2]) * SETTINGS.margin
        left, top, right, bottom = np.concatenate([box[:2] - margin, box[2:] + margin]).clip(0).round().astype(int)
        edges[top:bottom, left:right] = 0
    contours, _ = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    lines = (
        cv2.approxPolyDP(contour, SETTINGS.straightening, closed=True).reshape(-1, 2)
        for contour in contours
        if max(cv2.boundingRect(contour)[2:]) >= SETTINGS.shortest
    )
    path = "".join("M" + " ".join(f"{x},{y}" for x, y in line) + "Z" for line in lines)
    return LineDrawing(width=width, height=height, path=path)
