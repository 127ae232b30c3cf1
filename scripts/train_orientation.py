"""This script trains the head that tells which way up a picture is, from training rows of five data sets.

It first prints how the head does on each room or data set when that is left out of training.
Run it as `WARDSIGHT_DATA=FOLDER python scripts/train_orientation.py`. It takes about five minutes on two cores.
"""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from wardsight.core.arrays import Floats, Pixels
from wardsight.perception.orientation import HEAD_FILE, ROTATIONS, OrientationHead, choose_rotation, embed_rotated

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data")).resolve()
VIEWS = {
    "beds": 360, "urfall": 190, "coffee": 80, "lab": 130, "biisc": 40, "hmdb": 180, "tvhi": 100, "ucf101": 200,
    "arid": 50, "wlasl": 25, "urfunny": 21,
}  # fmt: skip
"""The pictures taken from each room or data set. Those with people lying down get most, since they mislead most."""
C = 3
"""The inverse strength of the regularisation, the best of those tried with rooms left out."""


def training_clips() -> dict[str, list[Path]]:
    """Return the clips of the training rows, by room or data set."""
    clips: dict[str, list[Path]] = {group: [] for group in VIEWS}
    for folder in ("rooms", "urfall", "biisc", "hmdb", "everyday"):
        for row in csv.DictReader((DATA / folder / "labels.csv").read_text().splitlines()):
            if row["split"] == "train":
                group = Path(row["file"]).parts[0] if folder in ("rooms", "everyday") else folder
                clips[group].append(DATA / folder / row["file"])
    return clips


def views(clips: list[Path], count: int, random: np.random.Generator) -> Iterator[Pixels]:
    """Yield `count` upright pictures, spread evenly over the clips, and altered as cameras differ."""
    chosen, repeats = np.unique(np.arange(count) * len(clips) // count, return_counts=True)
    for index, repeat in zip(chosen, repeats, strict=True):
        with av.open(str(clips[index])) as container:
            frames = list(container.decode(video=0))
        for position in random.integers(len(frames), size=repeat):
            yield degraded(reframed(frames[position].to_ndarray(format="rgb24"), random), random)


def reframed(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """Return the picture, perhaps mirrored, tilted or cut to another shape, as other mountings would show the room."""
    height, width = pixels.shape[:2]
    if random.random() < 0.5:
        pixels = cv2.flip(pixels, 1)
    if random.random() < 0.3:
        tilt = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-20, 20), 1.2)
        pixels = cv2.warpAffine(pixels, tilt, (width, height), borderMode=cv2.BORDER_REPLICATE)
    if random.random() < 0.6:
        rows, columns = int(height * random.uniform(0.55, 1)), int(width * random.uniform(0.4, 1))
        top, left = random.integers(height - rows + 1), random.integers(width - columns + 1)
        pixels = pixels[top : top + rows, left : left + columns]
    return pixels


def degraded(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """Return the picture, perhaps grey, dim or noisy, as cameras show a room at night."""
    values = pixels.astype(np.float32)
    if random.random() < 0.3:
        values[:] = values.mean(2, keepdims=True)
    if random.random() < 0.25:
        values *= random.uniform(0.15, 0.6)
    if random.random() < 0.3:
        values += random.normal(0, random.uniform(2, 14), (*values.shape[:2], 1))
    return values.clip(0, 255).astype(np.uint8)


def embed_views() -> tuple[Floats, np.ndarray]:
    """Return (views, 4, dimensions) embeddings of each view at each of `ROTATIONS`, and each view's group."""
    random = np.random.default_rng(0)
    embeddings, groups = [], []
    for group, clips in training_clips().items():
        for pixels in views(clips, VIEWS[group], random):
            embeddings.append(embed_rotated(pixels, ROTATIONS))
            groups.append(group)
    return np.array(embeddings), np.array(groups)


def fit(embeddings: Floats) -> OrientationHead:
    """Return the head that is fitted to (views, 4, dimensions) embeddings."""
    samples = np.concatenate(embeddings)
    needed = np.tile([-degrees % 360 for degrees in ROTATIONS], len(embeddings))
    # Embeddings differ most by what a room holds. Partial whitening keeps those directions from ruling the fit.
    mean = samples.mean(0)
    variances, directions = np.linalg.eigh(np.cov(samples.T))
    whitening = directions / np.sqrt((variances + variances.mean()) * len(variances))
    model = LogisticRegression(alpha=1 / C, max_iter=1000).fit((samples - mean) @ whitening, needed)
    weight = whitening @ model.coef_.T
    bias = model.intercept_ - mean @ weight
    return OrientationHead(np.ascontiguousarray(weight, np.float32), bias.astype(np.float32))


def report(embeddings: Floats, groups: np.ndarray) -> None:
    """Print a table of the answers for each group, by a head that was fitted without it."""
    print("| Left out | Upright | Given a rotation | Turned | Named rightly | Named wrongly |\n" + "|---" * 6 + "|")
    for group in VIEWS:
        held_out = fit(embeddings[groups != group]).probabilities(embeddings[groups == group])
        false = sum(choose_rotation(view) is not None for view in held_out)
        turned = [(choose_rotation(np.roll(view, n, axis=0)), ROTATIONS[n]) for view in held_out for n in (1, 2, 3)]
        right = sum(answer == truth for answer, truth in turned)
        wrong = sum(answer not in (truth, None) for answer, truth in turned)
        print(f"| {group} | {len(held_out)} | {false} | {len(turned)} | {right} | {wrong} |")


if __name__ == "__main__":
    all_embeddings, all_groups = embed_views()
    report(all_embeddings, all_groups)
    save_file(vars(fit(all_embeddings)), HEAD_FILE)
