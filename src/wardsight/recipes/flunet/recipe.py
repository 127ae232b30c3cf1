"""The `flunet` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Tensors, part_of
from wardsight.recipes.backbones import Backbone, OwnWeights, check_stored
from wardsight.recipes.flunet.design import DEEP_UNITS, FLAT_UNITS, Design
from wardsight.recipes.flunet.model import FluNetModel, Rule, Streams
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.recipes.selectors import SELECTING, Selecting, Selector
from wardsight.recipes.subjects import Subject, pretrained_for, with_subject_for
from wardsight.runtime.run import Run
from wardsight.runtime.weights import RESNET
from wardsight.training.datasets.samples import Sample


class FluNetSettings(Selecting):
    selector: Selector = "grey-wolf"
    fusion: Rule = "selection"
    frames: Annotated[
        Literal[32, 48, 64], BeforeValidator(lambda value: int(value) if isinstance(value, str) else value)
    ] = 64
    """Frame differences in a window."""
    subject: Subject = "upper-body"
    """If not given, and the pose tracker cannot read the clips, it is `region`. The paper's is `frame`."""
    backbone: Backbone = RESNET.name
    """Of the 2-D stream: any timm model."""
    weights: OwnWeights = None
    """A safetensors file with your own weights for it."""
    inflated: Backbone = RESNET.name
    """Of the 3-D stream: any plain ResNet of timm's."""
    inflated_weights: OwnWeights = None
    """A safetensors file with your own weights for it, before inflation."""
    schedule: Literal["quick", "paper"] = "quick"
    """`quick` trains the dense layers. `paper` then tunes the convolutions too, for 50 epochs at the paper's rates."""
    steps: int | None = Field(default=None, ge=20)
    """Batches for each stream, in place of the schedule's."""

    @property
    def design(self) -> Design:
        return Design(self.backbone, self.inflated, self.subject, self.frames, self.schedule == "paper")


def _fit(samples: Sequence[Sample], settings: FluNetSettings, run: Run) -> Fitted:
    from wardsight.recipes.flunet.fit import fit

    return fit(samples, settings, run)


def _load(classes: Classes, settings: FluNetSettings, tensors: Tensors) -> FluNetModel:
    check_stored(tensors, settings.backbone, settings.inflated)
    perceptron = Classifier.stored(part_of(tensors, "perceptron"), FLAT_UNITS + DEEP_UNITS, len(classes))
    return FluNetModel(classes, Streams.stored(settings.design, classes, tensors), perceptron, settings.fusion)


RECIPE = Recipe(
    "flunet",
    FluNetSettings,
    _fit,
    _load,
    lambda s: pretrained_for(s.subject, s.backbone, s.inflated),
    (*SELECTING, "fusion"),
    with_subject_for,
    needs_pixels=True,
)
