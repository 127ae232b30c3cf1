"""Stanford 40 and PASCAL VOC's action pictures are read from the folders that they are published in."""

from collections import defaultdict
from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.core.labels import clean_label
from wardsight.training.datasets.samples import Sample


def read_published(folder: Path) -> list[Sample] | None:
    """Return the samples of Stanford 40 or PASCAL VOC, or None for a folder that holds neither."""
    for root in (folder, *sorted(folder.glob("VOC20*")), *sorted(folder.glob("VOCdevkit/VOC20*"))):
        if (root / "ImageSplits/train.txt").is_file():
            return _stanford(root)
        if (root / "ImageSets/Action").is_dir():
            return _voc(root)
    return None


def _stanford(root: Path) -> list[Sample]:
    return [
        Sample(root / "JPEGImages" / name, clean_label(name.rpartition("_")[0]), test=split == "test")
        for split in ("train", "test")
        for name, *_ in _lines(root / f"ImageSplits/{split}.txt")
    ]


def _voc(root: Path) -> list[Sample]:
    """Pictures with more than one action are left out, and `val` is tested, as in the scene fusion paper."""
    actions = defaultdict[tuple[str, bool], set[str]](set)
    for split in ("train", "val"):
        for listing in sorted(root.glob(f"ImageSets/Action/*_{split}.txt")):
            for name, *rest in _lines(listing):  # a picture, a person in it, and 1 if they do this
                if rest[-1:] == ["1"]:
                    actions[name, split == "val"].add(listing.stem.rpartition("_")[0])
    return [
        Sample(root / f"JPEGImages/{name}.jpg", clean_label(min(labels)), test=test)
        for (name, test), labels in sorted(actions.items())
        if len(labels) == 1
    ]


def _lines(path: Path) -> list[list[str]]:
    try:
        return [cells for line in path.read_text("utf-8-sig", "replace").splitlines() if (cells := line.split())]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
