"""An explanation sheet shows how a model came to a label. It holds camera pictures, so it is opt-in."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from wardsight.core.arrays import Pixels

TILE_HEIGHT = 240
CAPTION_HEIGHT = 26
MAX_COLUMNS = 4


def write_sheet(pictures: Mapping[str, Pixels], folder: Path, stem: str) -> Path:
    """Write the pictures as one PNG grid, and return its path.

    pictures: RGB pictures, by caption. A single one keeps its size.
    stem: the file's name, to which a number is added if it is taken.
    """
    height, width = next(iter(pictures.values())).shape[:2]
    size = (round(TILE_HEIGHT * width / height), TILE_HEIGHT) if len(pictures) > 1 else (width, height)
    tiles = []
    for caption, picture in pictures.items():
        tile = np.pad(cv2.resize(picture, size), ((CAPTION_HEIGHT, 0), (0, 4), (0, 0)), constant_values=255)
        cv2.putText(tile, caption, (2, CAPTION_HEIGHT - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
        tiles.append(tile)
    columns = min(len(tiles), MAX_COLUMNS)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % columns)  # fills the last row
    rows = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    sheet = Image.fromarray(np.vstack(rows))
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        suffix = f"-{number}" if number > 1 else ""
        path = folder / f"{stem[:200]}{suffix}.png"
        with suppress(FileExistsError), path.open("xb") as file:
            sheet.save(file, "png")
            break
    return path
