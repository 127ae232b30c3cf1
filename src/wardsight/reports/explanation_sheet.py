"""The opt-in sheet that shows how a model came to a label. It holds camera pictures."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from wardsight.core.arrays import Pixels

HEIGHT, CAPTION, ACROSS = 240, 26, 4


def write_sheet(pictures: Mapping[str, Pixels], folder: Path, stem: str) -> Path:
    """Under a name that is not taken."""
    height, width = next(iter(pictures.values())).shape[:2]
    size, tiles = (round(HEIGHT * width / height), HEIGHT) if len(pictures) > 1 else (width, height), []
    for caption, picture in pictures.items():
        tile = np.pad(cv2.resize(picture, size), ((CAPTION, 0), (0, 4), (0, 0)), constant_values=255)
        cv2.putText(tile, caption, (2, CAPTION - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
        tiles.append(tile)
    across = min(len(tiles), ACROSS)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % across)
    sheet = Image.fromarray(
        np.vstack([np.hstack(tiles[first : first + across]) for first in range(0, len(tiles), across)])
    )
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        path = folder / f"{stem[:200]}{f'-{number}' * (number > 1)}.png"
        with suppress(FileExistsError), path.open("xb") as file:
            sheet.save(file, "png")
            break
    return path
