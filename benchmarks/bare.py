"""Telling a bare wall from a lens that shows nothing, on footage made from training clips alone."""

import cv2
import numpy as np
from common import rows

from wardsight.core.frame import Frame
from wardsight.sources.quality import ImageQuality, fault_in
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

RNG = np.random.default_rng(0)


def pictures_in(row):
    return [frame.pixels for frame in open_recording(Source.at(row["file"])).frames()]


def fault_after(pictures):
    sight = ImageQuality()
    for tick, picture in enumerate(pictures):
        pixels = np.clip(picture + RNG.normal(0, 1.5, picture.shape[:2])[..., None], 0, 255).astype(np.uint8)
        fault = sight.update(Frame(pixels, tick, tick + 1, pixels.shape[1::-1]))
    return fault


def walls():
    """A patch of BIISC's hall that is bare at first and at last, and which someone crosses in between."""
    for row in [row for row in rows("biisc", "train") if row["pose"] == "walking" and row["view"] != "front"][::4]:
        patch = [cv2.resize(each[70:150, 245:365], None, fx=3, fy=3) for each in pictures_in(row)]
        empty = [cv2.absdiff(each, patch[0]).max() < 40 for each in patch]
        if fault_in(patch[0]) == fault_in(patch[-1]) == "blank" and empty[-1] and not all(empty):
            yield patch


def exposed(pictures):
    """As by a camera that keeps the mean brightness steady."""
    return [picture * (pictures[0].mean() / picture.mean()) for picture in pictures]


def aside(pictures):
    """They keep to the left third of a wider wall."""
    return [np.hstack([picture, pictures[0][:, ::-1], pictures[0]])[::2, ::2] for picture in pictures]


def near(pictures):
    """They fill the picture's width as they pass."""
    return [cv2.resize(picture[:, 120:240], picture.shape[1::-1]) for picture in pictures]


def fogged(picture):
    return cv2.resize(cv2.GaussianBlur(cv2.resize(picture, (64, 48)), (0, 0), 3), picture.shape[1::-1]) * 0.4 + 110


def slipping(pictures, cover):
    """The cover slides aside by up to a third of the picture, from an edge or a corner, and back."""
    y, x = np.mgrid[0 : 1 : cover.shape[0] * 1j, 0 : 1 : cover.shape[1] * 1j]
    across = np.cos(angle := RNG.integers(8) * np.pi / 4) * x + np.sin(angle) * y
    shares = np.concatenate([np.zeros(3), np.sin(np.linspace(0, np.pi, 10)) * RNG.uniform(0.1, 0.35), np.zeros(3)])
    pairs = zip(pictures, shares, strict=False)
    return [np.where((across < np.quantile(across, share))[..., None], each, cover) for each, share in pairs]


def main():
    crossed = np.array(
        [
            [fault_after(each) is None for each in (patch, exposed(patch), aside(patch), near(patch))]
            for patch in walls()
        ]
    )
    print(f"Crossed walls seen (plain, self-exposing, off centre, near): {crossed.sum(0)} of {len(crossed)}")
    blind = {}
    for row in rows("urfall", "train"):
        pictures = pictures_in(row)
        pictures = pictures[:: max(len(pictures) // 16, 1)]
        cover = np.full(pictures[0].shape, RNG.uniform(70, 220)) * np.linspace(0.9, 1, pictures[0].shape[1])[:, None]
        for name, shown in {
            "Fogged throughout": map(fogged, pictures),
            "Fogging over": [*pictures[:8], *map(fogged, pictures[8:])],
            "Covered, uncovered and covered again": [cover, *pictures, cover],
            "A cover that slips and returns": slipping(pictures, cover),
        }.items():
            blind.setdefault(name, []).append(fault_after(shown) is not None)
    for name, faults in blind.items():
        print(f"{name} counts as blind: {sum(faults)} of {len(faults)}")


if __name__ == "__main__":
    main()
