"""A trained model is saved as a model folder, which `wardsight.actions.model_folder` reads."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from wardsight.actions.model_folder import FINGERPRINT_DIGITS, MANIFEST, SOUNDS, Manifest
from wardsight.actions.recipe import Recipe
from wardsight.core.arrays import add_prefix
from wardsight.core.files import atomic_write
from wardsight.core.settings import Strict
from wardsight.training.datasets.samples import Sample
from wardsight.training.trainer import Fitted


def save_model(
    fitted: Fitted, recipe: Recipe[Any], settings: Strict, samples: Iterable[Sample], folder: Path, earlier: str = ""
) -> None:
    """Write a model into a folder, replacing any model there in one step.

    samples: those that it trained on. earlier: `Manifest.trained_on` of the model that it was adapted from.
    """
    model = fitted.model
    tensors = model.tensors() | (model.calibration.tensors("calibration") if model.calibration else {})
    if model.own_sounds:
        tensors |= add_prefix(SOUNDS, model.own_sounds.tensors())
    content = safetensors.numpy.save({name: np.asarray(values, order="C") for name, values in tensors.items()})
    fingerprints = {*earlier.split(), *(sample.digest[:FINGERPRINT_DIGITS] for sample in samples)}
    manifest = Manifest(
        recipe=recipe.name,
        classes=list(model.classes.names),
        settings=settings.model_dump(mode="json"),
        pretrained={weights.source: weights.revision for weights in recipe.pretrained(settings)},
        sha256=hashlib.sha256(content).hexdigest(),
        training=fitted.training,
        trained_on=" ".join(sorted(fingerprints)),
        sounds=list(model.own_sounds.labels) if model.own_sounds else [],
    )
    outdated = [path for path in folder.glob("weights-*.safetensors") if path.name != manifest.weights_file]
    with atomic_write(folder / manifest.weights_file) as path:
        path.write_bytes(content)
    with atomic_write(folder / MANIFEST) as path:
        path.write_bytes(f"{manifest.model_dump_json(indent=2)}\n".encode())
    for path in outdated:
        path.unlink()
