"""Record the ranges by which X-CLIP computes in int8, on people in the training clips that are under CC BY 4.0."""

import numpy as np
import safetensors.numpy
from detector.labelling import labelled_pictures

from wardsight.actions.crops import around
from wardsight.core import boxes
from wardsight.perception import xclip
from wardsight.runtime.architectures.xclip import frame_encoder
from wardsight.runtime.quantisation import input_ranges
from wardsight.runtime.weights import XCLIP

CROPS = 48
GROUPS = ("hmdb", "beds")
KEPT_IN_FLOAT = ("fc2", "message")
"""The input of the first has rare large values, which cost most of the accuracy. The second reads only one token."""


def main() -> None:
    """Write the ranges into the package."""
    rng = np.random.default_rng(0)
    people = [(each.pixels, box) for each in labelled_pictures() if each.group in GROUPS for box in each.xyxy]
    crops = []
    for place in rng.permutation(len(people))[:CROPS]:
        pixels, box = people[place]
        upper_body = box - [0, 0, 0, 0.55 * boxes.extent(box)[1]]
        crops.append(around(pixels, upper_body, xclip.SIDE)[None])
    ranges = input_ranges(frame_encoder(XCLIP), crops)
    wanted = {name: bounds for name, bounds in ranges.items() if not any(part in name for part in KEPT_IN_FLOAT)}
    safetensors.numpy.save_file(wanted, xclip.RANGES_FILE)


if __name__ == "__main__":
    main()
