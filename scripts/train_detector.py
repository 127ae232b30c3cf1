"""Distil the small person detector from DETR and the tracker, on training clips only.

python scripts/train_detector.py FOLDER    keeps its checkpoint there. Learning takes an hour of one core
"""

import sys
from pathlib import Path

import safetensors.numpy
from detector.clutter import cluttered_pictures
from detector.composites import Compositor
from detector.fitting import fit
from detector.labelling import labelled_pictures

from wardsight.perception.small_detector import WEIGHTS_FILE

STEPS, COLLAGES = 4500, 800


def main(folder: Path) -> None:
    """Label the pictures, train, and write the weights into the package."""
    folder.mkdir(parents=True, exist_ok=True)
    pictures = [picture for picture in labelled_pictures() if not picture.held_out]
    tensors = fit(Compositor(pictures + cluttered_pictures(pictures, COLLAGES)), STEPS, folder)
    safetensors.numpy.save_file(tensors, WEIGHTS_FILE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
