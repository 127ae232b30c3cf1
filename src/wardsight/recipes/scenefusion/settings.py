"""These are the settings of the `scenefusion` recipe."""

from typing import Literal

from pydantic import Field

from wardsight.actions.networks.backbone_settings import BackboneName
from wardsight.core.settings import Strict
from wardsight.runtime.weights import CONVNEXT, SWIN


class SceneFusionSettings(Strict):
    swin: BackboneName = SWIN.name
    """The transformer, by its name in timm."""
    convnext: BackboneName = CONVNEXT.name
    """The convolutional network, by its name in timm."""
    schedule: Literal["quick", "paper"] = "quick"
    """`paper` tunes both backbones whole, and trains all three members for 50 epochs of SGD."""
    steps: int | None = Field(default=None, ge=2)
    """Batches for each network that learns, in place of the schedule's."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The conflict above which the vote decides. Fitted by default; the paper has 0.6."""
    power: float | None = Field(default=None, ge=0, le=20)
    """A member's weight in the vote is its accuracy to this power. Fitted by default; the paper has 1."""
    belief: Literal["paper", "rogova"] = "paper"
    """Whose denominator the belief degree has."""
