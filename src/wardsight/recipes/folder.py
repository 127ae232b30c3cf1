"""The model folder: `model.json` and a safetensors file. Nothing in it is unpickled or run."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError

from wardsight.actions.decisions import Classes
from wardsight.actions.model import CUES, Linear, Model
from wardsight.actions.training_record import Training
from wardsight.core.errors import InputError
from wardsight.core.files import whole_file
from wardsight.core.labels import OTHER
from wardsight.core.settings import Strict, first_problem, read_text
from wardsight.recipes.catalogue import recipe_named
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.training.datasets.samples import Sample

VERSION = 3
BUILTIN = Path(__file__).parents[1] / "builtin" / "model"
MANIFEST = "model.json"
MAX_MANIFEST, MAX_WEIGHTS, MAX_CLASSES = 16 << 20, 4 << 30, 2000
FINGERPRINT = 12
"""Digits of a file's SHA-256 by which a model knows the clips that it trained on."""


class Manifest(BaseModel):
    """pretrained: the revision of each set of weights that the model was trained with. sha256: of its own weights.
    trained_on: the fingerprints of its training files, with spaces between. Version 1 did not record them.
    """

    format: Literal["wardsight-model"] = "wardsight-model"
    version: int = VERSION
    recipe: str = "default"
    classes: list[str] = Field(min_length=2, max_length=MAX_CLASSES)
    settings: dict[str, Any]
    pretrained: dict[str, str]
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    training: Training
    trained_on: str | None = None

    @property
    def weights_file(self) -> str:
        # Named by content, so that writing the manifest is the one step that replaces an earlier model.
        return f"weights-{self.sha256[:12]}.safetensors"


def save_model(
    fitted: Fitted, recipe: Recipe[Any], settings: Strict, samples: Iterable[Sample], folder: Path, earlier: str = ""
) -> None:
    """earlier: `trained_on` of the model that it adapts."""
    model = fitted.model
    tensors = model.tensors() | (model.calibration.tensors("calibration") if model.calibration else {})
    content = safetensors.numpy.save({name: np.asarray(values, order="C") for name, values in tensors.items()})
    manifest = Manifest(
        recipe=recipe.name,
        classes=list(model.classes.names),
        settings=settings.model_dump(mode="json"),
        pretrained={weights.source: weights.revision for weights in recipe.pretrained(settings)},
        sha256=hashlib.sha256(content).hexdigest(),
        training=fitted.training,
        trained_on=" ".join(sorted({*earlier.split(), *(sample.digest[:FINGERPRINT] for sample in samples)})),
    )
    outdated = [path for path in folder.glob("weights-*.safetensors") if path.name != manifest.weights_file]
    for name, data in (
        (manifest.weights_file, content),
        (MANIFEST, f"{manifest.model_dump_json(indent=2)}\n".encode()),
    ):
        with whole_file(folder / name) as path:
            path.write_bytes(data)
    for path in outdated:
        path.unlink()


def read_manifest(folder: Path) -> Manifest:
    if not (path := _inside(folder, MANIFEST)).is_file():
        raise InputError(f"{folder}: not a model folder (it has no {MANIFEST})")
    try:
        stored = json.loads(read_text(path, MAX_MANIFEST, "a model's manifest"))
        version = stored.get("version", VERSION) if isinstance(stored, dict) else VERSION
        if version not in range(1, VERSION + 1):
            raise InputError(f"{path}: model format {version} needs a newer wardsight; this one reads up to {VERSION}")
        return Manifest.model_validate(_from_version_1(stored) if version == 1 else stored)
    except ValidationError as error:
        raise InputError(f"{path}: damaged at {first_problem(error, 'no such field')}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not valid JSON") from None


def _inside(folder: Path, name: str) -> Path:
    if not Path(os.path.realpath(path := folder / name)).is_relative_to(os.path.realpath(folder)):
        raise InputError(f"{path}: is a link out of the model folder; copy the file itself")
    return path


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It knew only the `default` recipe, and gave the skeleton network's shape in place of settings."""
    return stored | {"version": VERSION, "settings": stored.get("skeleton")}


def load_model(folder: Path) -> Model:
    manifest = read_manifest(folder)
    try:
        recipe = recipe_named(manifest.recipe)
        settings = recipe.configured(manifest.settings)
    except InputError as error:
        raise InputError(f"{folder / MANIFEST}: {error}") from None
    pinned = {weights.source: weights.revision for weights in recipe.pretrained(settings)}
    if unknown := [source for source, revision in manifest.pretrained.items() if pinned.get(source) != revision]:
        raise InputError(f"{folder}: was trained with a revision of {unknown[0]} that this wardsight does not use")
    if (path := _inside(folder, manifest.weights_file)).is_file() and path.stat().st_size > MAX_WEIGHTS:
        raise InputError(f"{path}: is over the limit of {MAX_WEIGHTS:,} bytes for a model's weights")
    if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != manifest.sha256:
        raise InputError(f"{path}: missing or damaged")
    classes = Classes(manifest.classes)
    try:
        if classes.names[0] != OTHER or len(set(classes.names)) < len(classes):
            raise ValueError
        tensors = safetensors.numpy.load(content)
        if not all(np.isfinite(values).all() for values in tensors.values()):
            raise InputError(f"{path}: holds values that are not numbers")
        model = recipe.load(classes, settings, tensors)
        if not recipe.pictures:
            model.calibration = Linear.stored(tensors, "calibration", len(classes) + CUES, len(classes))
    except (LookupError, TypeError, ValueError, safetensors.SafetensorError):
        raise InputError(f"{path}: does not fit the classes and settings in {MANIFEST}") from None
    return model
