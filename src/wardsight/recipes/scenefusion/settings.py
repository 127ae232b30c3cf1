"""These are the settings of the `scenefusion` recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import Field

from wardsight.actions.networks.backbone_settings import BackboneName
from wardsight.actions.paper_settings import PaperSettings
from wardsight.runtime.weights import CONVNEXT, SWIN


class SceneFusionSettings(PaperSettings):
    """These are the settings that a user can give the `scenefusion` recipe."""

    PAPER_VALUES: ClassVar[Mapping[str, Any]] = {
        "swin": "swin_large_patch4_window7_224.ms_in22k_ft_in1k",
        "convnext": "convnext_large.fb_in22k_ft_in1k",
        "schedule": "paper",
        "threshold": 0.6,
        "power": 1,
    }
    NOT_AS_WRITTEN = ("schedule",)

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


@dataclass(frozen=True)
class FitSettings:
    """These fixed numbers train the `scenefusion` recipe.

    The `paper_` values are those of `schedule=paper` and `as_written`. The others are those with which
    docs/pictures.md was measured.
    """

    folds: int = 5
    batch_size: int = 96
    learning_rate: float = 4e-3
    weight_decay: float = 0.5
    pictures_per_step: int = 6
    min_steps: int = 60
    max_steps: int = 1000
    head_c: float = 0.01
    """This is the inverse regularisation of the logistic heads on the backbones, scikit-learn's `C`."""
    paper_folds: int = 9
    paper_batch_size: int = 24
    paper_learning_rate: float = 1e-3
    paper_weight_decay: float = 5e-4
    paper_epochs: int = 50
    paper_halving_epochs: int = 20
    paper_max_crop: float = 0.15
    """Augmentation cuts up to this share from each side of a picture."""


FIT = FitSettings()
