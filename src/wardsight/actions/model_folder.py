"""A model folder holds `model.json` and one safetensors file. Nothing in it is unpickled or run."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError

from wardsight.actions.decisions import Classes
from wardsight.actions.model import CUES, Linear, Model
from wardsight.actions.recipe import Recipe
from wardsight.actions.training_record import TrainingRecord
from wardsight.core.arrays import strip_prefix
from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER
from wardsight.core.settings import first_problem, read_text
from wardsight.perception.sound import SoundDetector

VERSION = 4
BUILTIN = Path(__file__).parents[1] / "builtin" / "model"
MANIFEST = "model.json"
SOUNDS = "sounds"
"""The names of the tensors of a model's own sound detector begin with this."""
MAX_MANIFEST_BYTES = 16 << 20
MAX_WEIGHTS_BYTES = 4 << 30
MAX_CLASSES = 2000
FINGERPRINT_DIGITS = 12
"""A model knows each file that it trained on by this many digits of the file's SHA-256."""


class Manifest(BaseModel):
    """The manifest is the content of `model.json`.

    pretrained: the revision of each set of pretrained weights that the model was trained with, by its source.
    sha256: the checksum of the model's own weights file.
    trained_on: the fingerprints of its training files, with spaces between. Version 1 does not record them.
    sounds: the labels of its own sound detector, if it has one.
    """

    format: Literal["wardsight-model"] = "wardsight-model"
    version: int = VERSION
    recipe: str = "default"
    classes: list[str] = Field(min_length=2, max_length=MAX_CLASSES)
    settings: dict[str, Any]
    pretrained: dict[str, str]
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    training: TrainingRecord
    trained_on: str | None = None
    sounds: list[str] = Field(default=[], max_length=MAX_CLASSES)

    @property
    def weights_file(self) -> str:
        """The file is named by its content, so writing the manifest is the one step that replaces an earlier model."""
        return f"weights-{self.sha256[:12]}.safetensors"


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest, of any released version. Raises `InputError` if it is missing or damaged."""
    path = _path_inside(folder, MANIFEST)
    if not path.is_file():
        raise InputError(f"{folder}: not a model folder (it has no {MANIFEST})")
    try:
        stored = json.loads(read_text(path, MAX_MANIFEST_BYTES, "a model's manifest"))
        version = stored.get("version", VERSION) if isinstance(stored, dict) else VERSION
        if version not in range(1, VERSION + 1):
            raise InputError(f"{path}: model format {version} needs a newer wardsight; this one reads up to {VERSION}")
        return Manifest.model_validate(_from_version_1(stored) if version == 1 else stored)
    except ValidationError as error:
        raise InputError(f"{path}: damaged at {first_problem(error, 'no such field')}") from None
    except ValueError, RecursionError:
        raise InputError(f"{path}: not valid JSON") from None


def read_model(folder: Path, recipe_named: Callable[[str], Recipe[Any]]) -> Model:
    """Verify a model folder and build its model. Raises `InputError` if any part is damaged or does not fit.

    recipe_named: finds the recipe that the manifest names. `wardsight.recipes.load_model` passes the catalogue's.
    """
    manifest = read_manifest(folder)
    try:
        recipe = recipe_named(manifest.recipe)
        settings = recipe.parse_settings(manifest.settings)
    except InputError as error:
        raise InputError(f"{folder / MANIFEST}: {error}") from None
    pinned = {weights.source: weights.revision for weights in recipe.pretrained(settings)}
    if unknown := [source for source, revision in manifest.pretrained.items() if pinned.get(source) != revision]:
        raise InputError(f"{folder}: was trained with a revision of {unknown[0]} that this wardsight does not use")
    path = _path_inside(folder, manifest.weights_file)
    content = _read_verified(path, manifest.sha256)
    classes = Classes(manifest.classes)
    try:
        if classes.names[0] != OTHER or len(set(classes.names)) < len(classes):
            raise ValueError
        tensors = safetensors.numpy.load(content)
        if not all(np.isfinite(values).all() for values in tensors.values()):
            raise InputError(f"{path}: holds values that are not numbers")
        sound_tensors = strip_prefix(tensors, SOUNDS)
        tensors = {name: values for name, values in tensors.items() if not name.startswith(f"{SOUNDS}.")}
        model = recipe.load(classes, settings, tensors)
        if manifest.sounds:
            model.own_sounds = SoundDetector.stored(manifest.sounds, sound_tensors)
        if not recipe.pictures and "calibration.weight" in tensors:
            model.calibration = Linear.stored(tensors, "calibration", len(classes) + CUES, len(classes))
    except LookupError, TypeError, ValueError, safetensors.SafetensorError:
        raise InputError(f"{path}: does not fit the classes and settings in {MANIFEST}") from None
    return model


def _read_verified(path: Path, sha256: str) -> bytes:
    if path.is_file() and path.stat().st_size > MAX_WEIGHTS_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_WEIGHTS_BYTES:,} bytes for a model's weights")
    if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != sha256:
        raise InputError(f"{path}: missing or damaged")
    return content


def _path_inside(folder: Path, name: str) -> Path:
    path = folder / name
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise InputError(f"{path}: is a link out of the model folder; copy the file itself")
    return path


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knows only the `default` recipe, and gives the skeleton network's shape in place of settings."""
    return stored | {"version": VERSION, "settings": stored.get("skeleton")}
