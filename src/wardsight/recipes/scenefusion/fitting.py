"""Both ways of fitting `scenefusion` share the paper's schedule, its augmentation, and how the result is recorded."""

import math
from collections.abc import Mapping

import numpy as np

from wardsight.core.arrays import Floats, Ints
from wardsight.fusion.evidence import EvidenceFusion
from wardsight.recipes.scenefusion.members import resize_square
from wardsight.recipes.scenefusion.model import ALL_MEMBERS, MEMBER_NAMES, Members, SceneFusionModel, Subset
from wardsight.recipes.scenefusion.settings import FIT, SceneFusionSettings
from wardsight.runtime.run import Run
from wardsight.training.datasets.samples import Sample
from wardsight.training.learner import Schedule
from wardsight.training.pictures import TrainingPictures, picture_of
from wardsight.training.trainer import Fitted


def paper_schedule(settings: SceneFusionSettings, rows: int) -> Schedule:
    """Return the schedule of the paper's section 4.2, for this many training rows."""
    epoch = math.ceil(rows / FIT.paper_batch_size)
    return Schedule(
        steps=settings.steps or FIT.paper_epochs * epoch,
        rate=FIT.paper_learning_rate,
        decay=FIT.paper_weight_decay,
        shape="halving",
        epoch=FIT.paper_halving_epochs * epoch,
        optimiser="sgd",
    )


def augmented_picture(sample: Sample, rng: np.random.Generator) -> Floats:
    """Return the picture cropped at random, and mirrored half of the time."""
    pixels = picture_of(sample).pixels
    top, bottom, left, right = (rng.uniform(0, FIT.paper_max_crop, 4) * np.repeat(pixels.shape[:2], 2)).astype(int)
    return resize_square(
        pixels[top : len(pixels) - bottom, left : pixels.shape[1] - right][:, :: rng.choice([-1, 1])].copy()
    )


def fitted_model(
    pictures: TrainingPictures,
    members: Members,
    fusers: Mapping[Subset, EvidenceFusion],
    held: Ints,
    profiles: Floats,
    steps: int,
    run: Run,
) -> Fitted:
    """Return the model with the record of its training.

    profiles: (rows, members, classes) for the pictures at the indices `held`, by members that had not seen them.
    """
    learned_classes = np.unique(pictures.labels)
    fuser = fusers[ALL_MEMBERS]
    probabilities = np.zeros((len(held), len(pictures.classes)))
    probabilities[:, learned_classes] = fuser.predict_proba(profiles.reshape(len(held), -1))
    facts = {f"weight_of_{name}": float(weight) for name, weight in zip(MEMBER_NAMES, fuser.weights_, strict=True)}
    facts["conflict_threshold"] = fuser.threshold_
    model = SceneFusionModel(pictures.classes, learned_classes, members, dict(fusers))
    return Fitted(model, pictures.training_record(held, probabilities, run, steps, facts), pictures.errors)
