"""`wardsight.train`."""

import os
from dataclasses import dataclass
from pathlib import Path

from wardsight.api.inputs import Folder
from wardsight.datasets.table import read_samples
from wardsight.errors import InputError
from wardsight.events.feeds import prepare_for_pictures
from wardsight.media.sources import TRACKS_SUFFIX, Source
from wardsight.recipes.folder import MANIFEST, Training, save_model
from wardsight.recipes.progress import Progress


@dataclass(frozen=True)
class Trained:
    """training: counts and held-out figures, as in `model.json`. errors: a line for each unreadable file."""

    folder: Path
    training: Training
    errors: list[str]


def train(
    data: Folder,
    out: Folder,
    *,
    recipe: str = "default",
    steps: int | None = None,
    seed: int = 0,
    replace: bool = False,
    progress: Progress | None = None,
) -> Trained:
    """Learn a model from a table or class folders, leaving out rows marked `test`, and save it in `out`."""
    folder = Path(out)
    if recipe != "default":
        raise InputError(f"{recipe}: no such recipe; there is: default")
    if steps is not None and steps < 20:
        raise InputError(f"steps: {steps} is too few; give 20 or more")
    if (folder / MANIFEST).exists() and not replace:
        raise InputError(f"{folder}: holds a model already; name another folder, or add --replace")
    if (source := Source.at(data)).kind == "stream":
        raise InputError(f"{source.name}: training needs a folder or a table of clips on this machine")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot write there")
    samples = [sample for sample in read_samples(Path(data)) if not sample.test]
    if any(sample.file.suffix.lower() != TRACKS_SUFFIX for sample in samples):
        prepare_for_pictures()

    from wardsight.recipes.default import fit  # loads torch, so the quick checks come first

    model, training, errors = fit(samples, steps, seed, progress or (lambda *_: None))
    save_model(model, training, folder)
    return Trained(folder, training, errors)
