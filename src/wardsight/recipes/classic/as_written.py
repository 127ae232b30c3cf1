"""The classic method as written classifies each frame's region alone, with nothing added to its 3,863 features."""

from functools import partial

import cv2
import numpy as np

from wardsight.actions.classifiers import Classifier
from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.crops import in_pixels
from wardsight.actions.features.handcrafted import HEIGHT, WIDTH, describe_crops_plainly
from wardsight.actions.framewise import moving_statistics
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Ints, Pixels
from wardsight.core.window import Window
from wardsight.perception.finders import Finder
from wardsight.perception.regions import REGION_SETTINGS, PersonOdds, RegionTracker
from wardsight.perception.segmentation import SEGMENTER_SETTINGS
from wardsight.perception.segmentation_as_written import UNSTATED, SegmenterAsWritten
from wardsight.recipes.classic.model import ClassicModel, digest_of_classifier, person_log_odds
from wardsight.runtime.cache import digest_of


def stretched_region(pixels: Pixels, box: Floats) -> Pixels:
    """Cut out a box and nothing around it, stretched to a grey (`HEIGHT`, `WIDTH`) crop."""
    region = pixels[boxes.crop_slices(box)]
    grey = cv2.cvtColor(region if region.size else pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))


def regions_as_written(person_odds: PersonOdds | None = None, odds_name: str = "all") -> Finder:
    """Return a finder as `region_finder` does, with the paper's own segmentation."""
    key = f"regions-as-written-{odds_name}-{digest_of(REGION_SETTINGS, SEGMENTER_SETTINGS, UNSTATED)}"
    return Finder(key, lambda _: RegionTracker(person_odds, SegmenterAsWritten))


class ClassicModelAsWritten(ClassicModel):
    """This model has the paper's segmentation, crops and features."""

    segmenter = SegmenterAsWritten
    crop_encoder = CropEncoder(
        "handmade-plain-1",
        lambda frame, seen: stretched_region(frame.pixels, in_pixels(frame, seen.box)),
        describe_crops_plainly,
    )

    @staticmethod
    def finder_with(person_classifier: Classifier) -> Finder:
        """Return a finder of the moving regions that this classifier takes for people, whatever their shape."""
        return regions_as_written(partial(person_log_odds, person_classifier), digest_of_classifier(person_classifier))

    def rows(self, encodings: Floats, ticks: Ints, window: Window, frames: Ints) -> Floats:
        """Return the features as they are, as one view."""
        return moving_statistics(encodings[None], ticks, self.moment, frames)
