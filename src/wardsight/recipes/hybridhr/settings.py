"""These are the settings of the `hybridhr` recipe."""

from typing import Literal

from pydantic import Field

from wardsight.actions.framewise import FramewiseSettings
from wardsight.actions.networks.backbone_settings import ALL_STAGES, BackboneName, WeightsFile
from wardsight.actions.selector_settings import SelectorName
from wardsight.actions.subjects import Subject
from wardsight.recipes.hybridhr.model import Architecture
from wardsight.runtime.weights import EFFICIENTNET


class HybridSettings(FramewiseSettings):
    selector: SelectorName = "serial"
    """`serial` fuses the bee colony's features with the entropy ranking's."""
    features: int | None = Field(default=600, ge=1)
    """How many each selector keeps."""
    subject: Subject = "body"
    """If not given, and the pose tracker cannot read the clips, it is `region`. The paper's is `frame`."""
    backbone: BackboneName = EFFICIENTNET.name
    """Any timm model."""
    weights: WeightsFile = None
    """A safetensors file with your own weights for it."""
    schedule: Literal["quick", "paper"] = "quick"
    """`paper` tunes every layer, at 224 pixels, with 30 trials."""
    steps: int | None = Field(default=None, ge=20)
    """Batches for the final tuning, in place of the schedule's. A trial gets a third."""
    trials: int | None = Field(default=None, ge=1, le=500)
    """Of the Bayesian search, in place of the schedule's."""

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.backbone, self.subject, *((224, ALL_STAGES) if self.schedule == "paper" else (128, 1)))
