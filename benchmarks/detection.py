"""The small detector on pictures that it has not learnt from, against the boxes of DETR and the tracker.

python benchmarks/detection.py
"""

import sys
from pathlib import Path

import numpy as np

from wardsight.core import boxes
from wardsight.perception.detector import POSSIBLE, SURE
from wardsight.perception.small_detector import SMALL_DETECTOR

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from detector.labelling import labelled_pictures

MIN_LENGTH = 50
"""Pixels from which someone is large enough to count."""


def figures(pictures, detector=SMALL_DETECTOR):
    """Print, for each group, the share of people who are found, and the boxes of nobody in a hundred pictures."""
    for group in sorted({picture.group for picture in pictures}):
        own = [picture for picture in pictures if picture.group == group]
        people, strays = [], []  # each person's best score, and the score of each box that is nobody's
        for picture in own:
            found = detector.detect(picture.pixels)
            counted = picture.xyxy[(picture.scores >= SURE) & (boxes.extent(picture.xyxy).max(1) >= MIN_LENGTH)]
            people += [found.scores[boxes.iou(box, found.xyxy) >= 0.5].max(initial=0) for box in counted]
            strays += list(found.scores[~(boxes.nested(found.xyxy[:, None], picture.xyxy) > 0.5).any(1)])
        for name, least in (("sure", SURE), ("at all", POSSIBLE)):
            hits, wrong = (np.count_nonzero(np.array(scores) >= least) for scores in (people, strays))
            print(f"{group}, {name}: {hits} of {len(people)} people; {wrong} stray boxes in {len(own)} pictures")


if __name__ == "__main__":
    figures([picture for picture in labelled_pictures() if picture.held_out])
