"""The model folder: `model.json` and a safetensors file. Nothing in it is unpickled or run."""

import hashlib
import json
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError

from wardsight.arrays import Floats
from wardsight.datasets.samples import OTHER
from wardsight.errors import InputError
from wardsight.features import appearance
from wardsight.files import whole_file
from wardsight.networks.shape import Shape
from wardsight.recipes.model import CUES, Appearance, Heads, Linear, Model, visual_classes
from wardsight.runtime.weights import PRETRAINED

VERSION = 1
BUILTIN = Path(__file__).parents[1] / "builtin" / "model"
MANIFEST = "model.json"


class FalseEvents(BaseModel):
    events: int
    person_hours: float


class HeldOut(BaseModel):
    """How each clip, as recorded, fared with the fold's network and heads that had not seen it.

    recall: the share of each class's clips that got its label.
    quiet, otherwise: each class's events in the clips labelled `other`, and in all that are labelled otherwise.
    """

    accuracy: float
    balanced_accuracy: float
    recall: dict[str, float]
    quiet: dict[str, FalseEvents]
    otherwise: dict[str, FalseEvents]


class Training(BaseModel):
    """clips: by class. skipped: clips that were unreadable or showed nobody."""

    clips: dict[str, int]
    subjects: int
    skipped: int
    seed: int
    steps: int
    held_out: HeldOut
    held_out_skeleton_only: HeldOut


class Manifest(BaseModel):
    """pretrained: the revision of each set of weights that the model was trained with. sha256: of its own weights."""

    format: Literal["wardsight-model"] = "wardsight-model"
    version: int = VERSION
    recipe: Literal["default"] = "default"
    classes: list[str] = Field(min_length=2)
    skeleton: Shape
    pretrained: dict[str, str]
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    training: Training

    @property
    def weights_file(self) -> str:
        # Named by content, so that writing the manifest is the one step that replaces an earlier model.
        return f"weights-{self.sha256[:12]}.safetensors"


def save_model(model: Model, training: Training, folder: Path) -> None:
    heads = {"calibration": model.calibration} | (vars(model.appearance) if model.appearance else {})
    tensors = {f"skeleton.{name}": values for name, values in model.skeleton.items()} | {
        f"{head}.{part}": np.ascontiguousarray(values, np.float32)
        for head, linear in heads.items()
        for part, values in vars(linear).items()
    }
    content = safetensors.numpy.save(tensors)
    manifest = Manifest(
        classes=list(model.classes),
        skeleton=model.shape,
        pretrained={weights.source: weights.revision for weights in PRETRAINED},
        sha256=hashlib.sha256(content).hexdigest(),
        training=training,
    )
    earlier = [path for path in folder.glob("weights-*.safetensors") if path.name != manifest.weights_file]
    for name, data in (
        (manifest.weights_file, content),
        (MANIFEST, f"{manifest.model_dump_json(indent=2)}\n".encode()),
    ):
        with whole_file(folder / name) as path:
            path.write_bytes(data)
    for path in earlier:
        path.unlink()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        stored = json.loads(path.read_bytes())
        if isinstance(stored, dict) and stored.get("version", VERSION) != VERSION:
            raise InputError(f"{path}: model format {stored['version']} is not the {VERSION} that this wardsight reads")
        return Manifest.model_validate(stored)
    except OSError as error:
        raise InputError(f"{folder}: not a model folder ({MANIFEST}: {error.strerror})") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not valid JSON") from None


def load_model(folder: Path | None = None) -> Model:
    folder = folder or BUILTIN
    manifest = read_manifest(folder)
    pinned = {weights.source: weights.revision for weights in PRETRAINED}
    if unknown := [source for source, revision in manifest.pretrained.items() if pinned.get(source) != revision]:
        raise InputError(f"{folder}: was trained with a revision of {unknown[0]} that this wardsight does not use")
    path = folder / manifest.weights_file
    if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != manifest.sha256:
        raise InputError(f"{path}: missing or damaged")
    classes, visual = len(manifest.classes), len(visual_classes(manifest.classes))
    try:
        tensors: dict[str, Floats] = safetensors.numpy.load(content)
        calibration = _linear(tensors, "calibration", classes + CUES, classes)
        looks = None
        if "head.weight" in tensors:
            head = _linear(tensors, "head", appearance.DIMENSIONS, visual)
            looks = Appearance(head, _linear(tensors, "fusion", 2 * visual, visual))
        skeleton = {
            name.removeprefix("skeleton."): part for name, part in tensors.items() if name.startswith("skeleton.")
        }
        if manifest.classes[0] != OTHER:
            raise ValueError
    except (KeyError, ValueError, safetensors.SafetensorError):
        raise InputError(f"{path}: does not fit the classes in {MANIFEST}") from None
    return Model(Heads(manifest.classes, calibration, looks), manifest.skeleton, skeleton)


def _linear(tensors: dict[str, Floats], name: str, inputs: int, outputs: int) -> Linear:
    return Linear(tensors[f"{name}.weight"].reshape(inputs, outputs), tensors[f"{name}.bias"].reshape(outputs))
