"""The person classifier sorts moving regions into people and other things, and this module trains it.

Nobody has to label regions. In a clip of someone acting, the main moving region is that person. The other things
are cut from the same frame: parts of the body, the body on its side, the background, and shapes painted onto that.
"""

import math
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from wardsight.actions.classifiers import Classifier
from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.crops import in_pixels
from wardsight.actions.features.handcrafted import FEATURES, HEIGHT, MIRRORED, WIDTH, describe_crops
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Ints, Pixels
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Frame
from wardsight.core.labels import OTHER
from wardsight.core.window import Sighting
from wardsight.perception.finders import Finder
from wardsight.recipes.classic.model import crop_of
from wardsight.recipes.classic.settings import PERSON_CLASSIFIER
from wardsight.runtime.progress import in_parallel
from wardsight.runtime.run import Run
from wardsight.selection.entropy import JointEntropyPCA
from wardsight.training.clip_features import clip_features_of, prominence
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.samples import Sample
from wardsight.training.estimators import fit_classifier

IS_PERSON = np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 0])
"""These are the labels of the crops that `_training_crops` cuts from each frame, in order."""


def fit_person_classifier(samples: Sequence[Sample], finder: Finder, run: Run) -> tuple[Classifier, dict[str, float]]:
    """Return the classifier, and the AUC and miss rate on one fold of a classifier fitted without that fold.

    finder: finds all the moving regions.
    """
    acted = sorted((sample for sample in samples if sample.label != OTHER), key=lambda s: (s.recording, s.span or ()))
    found = in_parallel(
        partial(_regions_of, finder),
        acted[: PERSON_CLASSIFIER.max_clips],
        "Learning what a person looks like",
        run.progress,
    )
    usable = [(sample, regions) for sample, regions in zip(acted, found, strict=False) if len(regions)]
    if len(usable) < 2:
        raise InputError(
            "no upright person moves in these clips; the classic recipe needs a fixed camera and whole people"
        )
    folds = np.repeat(
        inner_folds([sample for sample, _ in usable], PERSON_CLASSIFIER.folds, 0),
        [each.size // FEATURES for _, each in usable],
    )
    rows = np.concatenate([regions for _, regions in usable]).reshape(-1, FEATURES).astype(np.float32)
    truths = np.resize(IS_PERSON, len(rows))
    rows[::2] = rows[::2, MIRRORED]

    def fitted(rows: Floats, truths: Ints) -> Classifier:
        return fit_classifier("cubic-svm", rows, truths, 2, 0, JointEntropyPCA().fit(rows, truths))

    held = folds == folds[0]
    odds = np.diff(fitted(rows[~held], truths[~held])(rows[held]))[:, 0]
    facts = {"person_auc": roc_auc_score(truths[held], odds), "person_miss_rate": np.mean(odds[truths[held] == 1] < 0)}
    return fitted(rows, truths), {name: float(value) for name, value in facts.items()}


def _regions_of(finder: Finder, sample: Sample) -> Floats:
    """Return (frames, crops, features) for frames in which the main region has a person's shape and usual height."""
    try:
        [clip_features] = clip_features_of(sample.file, sample.digest, finder)
    except InputError:  # it is named once the clips are read for their actions
        return np.zeros(0)
    first, last = (round(seconds * FPS) for seconds in sample.around) if sample.around else (0, clip_features.ticks)
    tracks = {
        person: track.cut(first, last + 1)
        for person, track in clip_features.tracks.items()
        if track.start <= last and track.stop > first
    }
    if not tracks:
        return np.zeros(0)
    person = max(tracks, key=lambda person: prominence(tracks[person]))
    width, height = boxes.extent(tracks[person].xyxy).T
    usual = np.percentile(height[height > 0], PERSON_CLASSIFIER.usual_height_percentile) if height.any() else np.inf
    upright = (height > width) & (np.abs(height / usual - 1) < PERSON_CLASSIFIER.height_tolerance)
    whole = set((first + np.flatnonzero(upright)).tolist())
    ticks = sorted(whole & set(clip_features.sighted[person]))
    stride = max(math.ceil(len(ticks) / PERSON_CLASSIFIER.frames_per_clip), 1)
    wanted = [(person, (tick,)) for tick in ticks[::stride]]
    return np.array(list(clip_features.encoded(_ENCODER, wanted).values()))


def _training_crops(frame: Frame, seen: Sighting) -> Pixels:
    """Cut three crops of the person from a frame, and seven of things that are not a whole, upright person."""
    pixels = frame.pixels
    box = in_pixels(frame, seen.box)
    rng = np.random.default_rng([seen.tick, *box.astype(int).clip(0)])
    tall = boxes.extent(box)[1]

    def moved(across: float, down: float, zoom: float) -> Pixels:
        middle = boxes.centre(box) + np.array([across, down]) * tall
        return crop_of(pixels, np.tile(middle, 2) + np.array([-0.1, -0.5, 0.1, 0.5]) * tall * zoom)

    def near_the_person() -> Pixels:
        return moved(rng.uniform(-0.07, 0.07), rng.uniform(-0.07, 0.07), rng.uniform(0.85, 1.25))

    def background() -> Pixels:
        inwards = 1 if boxes.centre(box)[0] < pixels.shape[1] / 2 else -1
        return moved(inwards * rng.uniform(0.7, 1.5), rng.uniform(-0.4, 0.4), rng.uniform(0.4, 1))

    lying = np.asarray(cv2.resize(np.rot90(moved(0, 0, 1), rng.choice([1, 3])), (WIDTH, HEIGHT)))
    part = moved(rng.uniform(-0.15, 0.15), rng.uniform(-0.4, 0.4), rng.uniform(0.15, 0.4))
    people = [crop_of(pixels, box), _degraded(near_the_person(), rng), _degraded(near_the_person(), rng)]
    painted = [_degraded(_with_painted_object(background(), rng), rng) for _ in range(3)]
    return np.stack([*people, lying, part, background(), _degraded(background(), rng), *painted])


def _with_painted_object(crop: Pixels, rng: np.random.Generator) -> Pixels:
    """Paint something like a door, a trolley or a vehicle onto a crop: a box or an oval, with panels."""
    size = np.array([rng.uniform(0.3, 1.1) * WIDTH, rng.uniform(0.55, 0.9) * HEIGHT])
    tilt = rng.normal(0, 6)
    for panel in range(rng.integers(1, 5)):
        middle = np.array([WIDTH, HEIGHT]) / 2 + bool(panel) * size * rng.uniform([-0.1, -0.35], [0.1, 0.35])
        shape = (middle.tolist(), (size * (rng.uniform([0.5, 0.1], [0.9, 0.3]) if panel else 1)).tolist(), tilt)
        if rng.random() < 0.3:
            cv2.ellipse(crop, shape, float(rng.integers(256)), -1)
        else:
            cv2.fillConvexPoly(crop, cv2.boxPoints(shape).astype(np.int32), float(rng.integers(256)))
    return crop


def _degraded(crop: Pixels, rng: np.random.Generator) -> Pixels:
    """Return the crop as another camera would show it: blurred, relit and grainy."""
    grain = cv2.resize(rng.normal(0, rng.uniform(0, 10), (rng.integers(16, 80), 32)), (WIDTH, HEIGHT))
    shown = cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.3, 1.2)) * rng.uniform(0.4, 1.2) + rng.uniform(10, 60) + grain
    return np.clip(shown, 0, 255).astype(np.uint8)


_ENCODER = CropEncoder(
    "handmade-sorter-1",
    _training_crops,
    lambda groups: np.array([describe_crops([[crop] for crop in crops]) for [crops] in groups]),
)
