"""The `hybridhr` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Tensors, part_of
from wardsight.recipes.backbones import ALL_STAGES, Backbone, OwnWeights, check_stored, stored_shape
from wardsight.recipes.framewise.model import width_of
from wardsight.recipes.framewise.settings import FramewiseSettings
from wardsight.recipes.hybridhr.model import Design, HybridModel
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.recipes.selectors import Selector
from wardsight.recipes.subjects import Subject, pretrained_for, with_subject_for
from wardsight.runtime.run import Run
from wardsight.runtime.weights import EFFICIENTNET
from wardsight.training.datasets.samples import Sample


class HybridSettings(FramewiseSettings):
    selector: Selector = "serial"
    """`serial` fuses the bee colony's features with the entropy ranking's."""
    features: int | None = Field(default=600, ge=1)
    """How many each selector keeps."""
    subject: Subject = "body"
    """If not given, and the pose tracker cannot read the clips, it is `region`. The paper's is `frame`."""
    backbone: Backbone = EFFICIENTNET.name
    """Any timm model."""
    weights: OwnWeights = None
    """A safetensors file with your own weights for it."""
    schedule: Literal["quick", "paper"] = "quick"
    """`paper` tunes every layer, at 224 pixels, with 30 trials."""
    steps: int | None = Field(default=None, ge=20)
    """Batches for the final tuning, in place of the schedule's. A trial gets a third."""
    trials: int | None = Field(default=None, ge=1, le=500)
    """Of the Bayesian search, in place of the schedule's."""

    @property
    def design(self) -> Design:
        return Design(self.backbone, self.subject, *((224, ALL_STAGES) if self.schedule == "paper" else (128, 1)))


def _fit(samples: Sequence[Sample], settings: HybridSettings, run: Run) -> Fitted:
    from wardsight.recipes.hybridhr.fit import fit

    return fit(samples, settings, run)


def _load(classes: Classes, settings: HybridSettings, tensors: Tensors) -> HybridModel:
    check_stored(tensors, settings.backbone)
    design, shape, end = settings.design, stored_shape(tensors["shape"]), part_of(tensors, "end")
    classifier = Classifier.stored(
        part_of(tensors, "classifier"), width_of(end["classifier.weight"].shape[-1], settings.moment), len(classes)
    )
    networks = design.trunk(part_of(tensors, "trunk")), design.end(classes, shape, end)
    return HybridModel(classes, design, settings.moment, *networks, classifier)


RECIPE = Recipe(
    "hybridhr",
    HybridSettings,
    _fit,
    _load,
    lambda s: pretrained_for(s.subject, s.backbone),
    tuple(FramewiseSettings.model_fields),
    with_subject_for,
    needs_pixels=True,
)
