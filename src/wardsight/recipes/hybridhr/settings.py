"""These are the settings of the `hybridhr` recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import Field

from wardsight.actions.framewise import FramewiseSettings
from wardsight.actions.networks.backbone_settings import ALL_STAGES, BackboneName, WeightsFile
from wardsight.actions.paper_settings import PaperSettings
from wardsight.actions.selector_settings import SelectorName
from wardsight.actions.subjects import Subject
from wardsight.recipes.hybridhr.model import Architecture
from wardsight.runtime.weights import EFFICIENTNET


class HybridSettings(FramewiseSettings, PaperSettings):
    """These are the settings that a user can give the `hybridhr` recipe."""

    PAPER_VALUES: ClassVar[Mapping[str, Any]] = {"schedule": "paper", "subject": "frame", "moment": 0}
    NOT_AS_WRITTEN = ("schedule",)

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
    """How many trials the Bayesian search makes, in place of the schedule's."""

    @property
    def architecture(self) -> Architecture:
        """The architecture follows from these settings."""
        if self.schedule == "paper":
            return Architecture(
                self.backbone, self.subject, side=224, tuned=ALL_STAGES, views=1 if self.as_written else 2
            )
        return Architecture(self.backbone, self.subject, side=128, tuned=1)


@dataclass(frozen=True)
class FitSettings:
    """These fixed numbers train the `hybridhr` recipe. The `paper_` values are those of `schedule=paper`.

    The paper gives none of them. The recipe's design was chosen on the first five people of the Weizmann set.
    """

    batch_size: int = 48
    validation_batches: int = 10
    label_smoothing: float = 0.1
    steps_per_clip: int = 2
    min_steps: int = 240
    max_steps: int = 2000
    trials: int = 6
    random_trials: int = 3
    """The search makes this many trials before it starts to model their losses."""
    paper_steps_per_clip: int = 40
    paper_trials: int = 30


FIT = FitSettings()
