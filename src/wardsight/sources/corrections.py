"""A user states corrections for a source that is turned, squeezed, wrongly timed, or shows what must be ignored."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from wardsight.core.settings import Strict


def _pairs(given: Any) -> Any:
    if not isinstance(given, list) or not all(isinstance(each, list | tuple) for each in given):
        raise ValueError("a polygon is a list of corners, such as [[0, 0], [0.5, 0], [0.5, 1]]")
    return given


def _simple_polygon(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Refuse corners that lie outside the picture, enclose no area, or are joined by sides that cross."""
    if not all(0 <= value <= 1 for point in points for value in point):
        raise ValueError("corners are shares of the picture's width and height, from 0 to 1")
    corners = np.array(points)
    sides = np.roll(corners, -1, 0) - corners
    offsets = corners - corners[:, None]
    # Positive where the column's corner lies to the left of the row's side.
    cross = sides[:, None, 0] * offsets[..., 1] - sides[:, None, 1] * offsets[..., 0]
    straddles = cross * np.roll(cross, -1, 1) < -1e-12
    if (straddles & straddles.T).any() or np.abs(cross).max() < 1e-9:
        raise ValueError("list the corners in order, going round an area")
    return points


Polygon = Annotated[
    list[tuple[float, float]],
    Field(min_length=3, max_length=100),
    BeforeValidator(_pairs),
    AfterValidator(_simple_polygon),
]
"""A polygon lists its corners in order, each as shares of the upright picture's width and height."""


def _number(given: Any) -> float | None:
    """Return the value of a number, or of text such as `12.5`, `16:9` or `30000/1001`. Anything else gives None."""
    try:
        numerator, *rest = map(float, re.split("[:/]", str(given), maxsplit=1))
        return numerator / rest[0] if rest else numerator
    except ValueError, ZeroDivisionError:
        return None


def _degrees(given: Any) -> int:
    if (degrees := _number(given)) not in (0, 90, 180, 270, -90, -180, -270):
        raise ValueError("give the clockwise degrees that make the picture upright: 0, 90, 180 or 270")
    return int(degrees or 0) % 360


def _aspect(given: Any) -> float:
    if (ratio := _number(given)) is None or not 0.1 <= ratio <= 10:
        raise ValueError("give the upright picture's width over its height, such as 16:9 or 1.33, from 0.1 to 10")
    return ratio


def _frame_rate(given: Any) -> float:
    if (rate := _number(given)) is None or not 0.1 <= rate <= 1000:
        raise ValueError("give the pictures a second, from 0.1 to 1000")
    return rate


class Corrections(Strict):
    """Corrections are applied to a source's pictures before any analysis. None means that one is not stated.

    rotate: the clockwise degrees that make the picture upright, on top of any rotation tag.
    aspect: the width over the height of the upright picture, as it should be displayed.
    fps: a recording's true frame rate, which overrides its timestamps.
    masks: the parts of the upright picture that are painted grey.
    """

    rotate: Annotated[int, BeforeValidator(_degrees)] | None = None
    aspect: Annotated[float, BeforeValidator(_aspect)] | None = None
    fps: Annotated[float, BeforeValidator(_frame_rate)] | None = None
    masks: list[Polygon] = Field(default=[], max_length=100)

    @property
    def stated(self) -> list[str]:
        """The list names the corrections that were given."""
        return [name for name in Corrections.model_fields if getattr(self, name) not in (None, [])]

    def upright_size(self, width: int, height: int) -> tuple[int, int]:
        """Return the size of an upright picture at the stated aspect. One side is stretched, so no detail is lost."""
        if self.aspect is None:
            return width, height
        return max(width, round(height * self.aspect)), max(height, round(width / self.aspect))
