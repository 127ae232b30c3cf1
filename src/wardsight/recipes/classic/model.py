"""A trained `classic` model finds moving regions that are people, and classifies their handcrafted features."""

import hashlib
from collections.abc import Iterable

import cv2
import numpy as np

from wardsight.actions.classifiers import Classifier
from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.crops import around, in_pixels
from wardsight.actions.decisions import Classes
from wardsight.actions.features.handcrafted import FEATURES, HEIGHT, MIRRORED, WIDTH, describe_crops
from wardsight.actions.framewise import FramewiseModel, moving_statistics
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Ints, Pixels, Tensors, add_prefix
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.window import Window
from wardsight.perception.finders import Finder, region_finder
from wardsight.perception.regions import SegmenterKind
from wardsight.perception.segmentation import Segmenter

SPEED_FEATURES = 3


def crop_of(pixels: Pixels, box: Floats) -> Pixels:
    """Cut out a box as a grey (`HEIGHT`, `WIDTH`) crop, squeezed a little so that outstretched arms fit."""
    square = cv2.cvtColor(around(pixels, box, HEIGHT), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(square[:, HEIGHT // 8 : -HEIGHT // 8], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))


ENCODER = CropEncoder(
    "handmade-1", lambda frame, seen: crop_of(frame.pixels, in_pixels(frame, seen.box)), describe_crops
)


def person_log_odds(person_classifier: Classifier, pixels: Pixels, box: Floats) -> float:
    """Return the log odds that a box in a picture is a whole person."""
    [row] = describe_crops([[crop_of(pixels, box)]])
    thing, person = person_classifier(np.stack([row, row[MIRRORED]])).mean(0)
    return float(person - thing)


def digest_of_classifier(classifier: Classifier) -> str:
    """Return a name that changes with the classifier, for the cache of the regions that it accepts."""
    digest = hashlib.sha256(b"".join(values.tobytes() for _, values in sorted(classifier.tensors().items())))
    return digest.hexdigest()[:12]


class ClassicModel(FramewiseModel):
    """The model has two classifiers: `person_classifier` tells people from things, and `classifier` names actions."""

    crop_encoder: CropEncoder = ENCODER
    segmenter: SegmenterKind = Segmenter

    def __init__(
        self, classes: Classes, moment: int, person_classifier: Classifier, classifier: Classifier | None = None
    ) -> None:
        super().__init__(classes, moment, classifier)
        self._person_classifier = person_classifier
        self.finder = self.finder_with(person_classifier)

    @staticmethod
    def finder_with(person_classifier: Classifier) -> Finder:
        """Return a finder of the moving regions that this classifier takes for people, unless they are very wide."""

        def odds(pixels: Pixels, box: Floats) -> float:
            width, height = boxes.extent(box)
            return person_log_odds(person_classifier, pixels, box) if height > 0.5 * width else -np.inf

        return region_finder(odds, digest_of_classifier(person_classifier))

    def rows(self, encodings: Floats, ticks: Ints, window: Window, frames: Ints) -> Floats:
        """Return one view that is the same whichever way the person faces.

        Of each feature and its mirror image, the larger comes first.
        """
        views = np.stack([encodings, encodings[:, MIRRORED]])
        if self.moment:
            views = np.dstack([views, np.stack([_box_speeds(window.xyxy[ticks - window.start], ticks)] * 2)])
        rows = moving_statistics(views, ticks, self.moment, frames)
        first = np.resize(np.pad(np.arange(FEATURES) <= MIRRORED, (0, views.shape[-1] - FEATURES)), rows.shape[-1])
        return np.where(first, rows.max(0), rows.min(0))[None]

    def tensors(self) -> Tensors:
        """Return both classifiers' tensors. A model folder calls the person classifier `sorter`."""
        return super().tensors() | add_prefix("sorter", self._person_classifier.tensors())

    def pictured(self, steps: Iterable[tuple[Frame, People]], person: int, tick: int, label: int) -> dict[str, Pixels]:
        """Return each stage of the segmentation at this tick, and the people that it found."""
        segmenter = self.segmenter()
        for frame, people in steps:  # noqa: B007 - the last are shown
            masks = segmenter.masks(frame.pixels)
            if frame.tick >= tick:
                break
        found = frame.pixels.copy()
        for box in in_pixels(frame, people.xyxy).astype(int).tolist():
            cv2.rectangle(found, box[:2], box[2:], (255, 90, 70), 1 + found.shape[1] // 400)
        shares = {
            "hue, or intensity": masks.channel,
            "optical flow": masks.speed / np.maximum(masks.speed.max(), 1),
            "uniform segmentation": masks.uniform,
            "EM segmentation": masks.em,
            "fused": masks.fused,
        }
        grey = {name: np.dstack([(values * 255.0).astype(np.uint8)] * 3) for name, values in shares.items()}
        return {"equalised": masks.equalised, **grey, "people": found}


def _box_speeds(xyxy: Floats, ticks: Ints) -> Floats:
    """Return the speeds of the box, which a crop hides: (frames, `SPEED_FEATURES`), on the scale of HOG."""
    if len(ticks) < 2:
        return np.zeros((len(ticks), SPEED_FEATURES), np.float32)
    places = np.column_stack([3 * boxes.centre(xyxy)[:, 0], 8 * xyxy[:, 1], 8 * xyxy[:, 3]])
    speeds = np.abs(np.gradient(places, ticks, axis=0)) / np.maximum(boxes.extent(xyxy)[:, 1:], 1)
    return np.minimum(speeds, 1).astype(np.float32)
