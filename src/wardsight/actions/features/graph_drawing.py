"""A scene graph is drawn over its picture, to explain an answer."""

import cv2
import numpy as np

from wardsight.actions.features.scene_graph import SceneGraph
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels

SIDE = 960
_OBJECT_COLOUR = (47, 111, 222)
_RELATION_COLOUR = (214, 41, 62)


def draw_graph(graph: SceneGraph, pixels: Pixels) -> Pixels:
    """Return the picture, `SIDE` pixels long, with the graph on it. Objects without a box go down the left edge."""
    size = np.maximum(np.array(pixels.shape[1::-1]) * SIDE // max(pixels.shape), 1)
    canvas: Pixels = np.asarray(cv2.resize(pixels, tuple(size.tolist()), interpolation=cv2.INTER_CUBIC))
    shares = [thing.box or (0, (row + 1) / 20, 0.1, (row + 1) / 20) for row, thing in enumerate(graph.objects)]
    xyxy = np.clip(np.reshape(shares, (-1, 4)), 0, 1) * np.tile(size, 2)
    ends = [boxes.centre(xyxy[[each.subject, each.object]]) for each in graph.relations]
    for box in xyxy.astype(int).tolist():
        cv2.rectangle(canvas, box[:2], box[2:], _OBJECT_COLOUR, 2)
    for start, stop in ends:
        tip = 12 / max(float(np.linalg.norm(stop - start)), 12)
        cv2.arrowedLine(
            canvas, start.astype(int).tolist(), stop.astype(int).tolist(), _RELATION_COLOUR, 2, cv2.LINE_AA, 0, tip
        )
    for thing, box in zip(graph.objects, xyxy, strict=True):
        _label(canvas, thing.name, box[:2], _OBJECT_COLOUR)
    for relation, (start, stop) in zip(graph.relations, ends, strict=True):
        _label(canvas, relation.predicate, 0.4 * start + 0.6 * stop - [20, 0], _RELATION_COLOUR)
    return canvas


def _label(canvas: Pixels, text: str, corner: Floats, colour: tuple[int, int, int]) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
    x, y = np.clip(corner, 0, np.array(canvas.shape[1::-1]) - [width + 6, height + 8]).astype(int).tolist()
    cv2.rectangle(canvas, (x, y), (x + width + 6, y + height + 8), colour, -1)
    cv2.putText(canvas, text, (x + 3, y + height + 2), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
