"""These are the settings of the `flunet` recipe."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from wardsight.actions.networks.backbone_settings import BackboneName, WeightsFile
from wardsight.actions.selector_settings import SelectorName, SelectorSettings
from wardsight.actions.subjects import Subject
from wardsight.recipes.flunet.architecture import Architecture
from wardsight.recipes.flunet.model import Rule
from wardsight.runtime.weights import RESNET


class FluNetSettings(SelectorSettings):
    selector: SelectorName = "grey-wolf"
    fusion: Rule = "selection"
    frames: Annotated[
        Literal[32, 48, 64], BeforeValidator(lambda value: int(value) if isinstance(value, str) else value)
    ] = 64
    """Frame differences in a window."""
    subject: Subject = "upper-body"
    """If not given, and the pose tracker cannot read the clips, it is `region`. The paper's is `frame`."""
    backbone: BackboneName = RESNET.name
    """Of the 2-D stream: any timm model."""
    weights: WeightsFile = None
    """A safetensors file with your own weights for it."""
    inflated: BackboneName = RESNET.name
    """Of the 3-D stream: any plain ResNet of timm's."""
    inflated_weights: WeightsFile = None
    """A safetensors file with your own weights for it, before inflation."""
    schedule: Literal["quick", "paper"] = "quick"
    """`quick` trains the dense layers. `paper` then tunes the convolutions too, for 50 epochs at the paper's rates."""
    steps: int | None = Field(default=None, ge=20)
    """Batches for each stream, in place of the schedule's."""

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.backbone, self.inflated, self.subject, self.frames, self.schedule == "paper")
