"""These are the settings of the `flunet` recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from wardsight.actions.networks.backbone_settings import BackboneName, WeightsFile
from wardsight.actions.paper_settings import PaperSettings
from wardsight.actions.selector_settings import SelectorName, SelectorSettings
from wardsight.actions.subjects import Subject
from wardsight.recipes.flunet.architecture import Architecture
from wardsight.recipes.flunet.as_written import ClipArchitecture
from wardsight.recipes.flunet.model import Rule
from wardsight.runtime.weights import RESNET


class FluNetSettings(SelectorSettings, PaperSettings):
    """These are the settings that a user can give the `flunet` recipe."""

    PAPER_VALUES: ClassVar[Mapping[str, Any]] = {"schedule": "paper", "subject": "frame", "backbone": "resnest50d.in1k"}
    NOT_AS_WRITTEN = ("schedule",)

    selector: SelectorName = "grey-wolf"
    fusion: Rule = "selection"
    frames: Annotated[
        Literal[32, 48, 64], BeforeValidator(lambda value: int(value) if isinstance(value, str) else value)
    ] = 64
    """Frame differences in a window."""
    subject: Subject = "upper-body"
    """If not given, and the pose tracker cannot read the clips, it is `region`. The paper's is `frame`."""
    backbone: BackboneName = RESNET.name
    """The 2-D stream's network, which is any timm model."""
    weights: WeightsFile = None
    """A safetensors file with your own weights for it."""
    inflated: BackboneName = RESNET.name
    """The 3-D stream's network, which is any plain ResNet of timm's. With `as_written` it may be `i3d`."""
    inflated_weights: WeightsFile = None
    """A safetensors file with your own weights for it: a ResNet's before inflation, or I3D's."""
    schedule: Literal["quick", "paper"] = "quick"
    """`quick` trains the dense layers. `paper` then tunes the convolutions too, for 50 epochs at the paper's rates."""
    steps: int | None = Field(default=None, ge=20)
    """Batches for each stream, in place of the schedule's."""

    @property
    def architecture(self) -> Architecture:
        """The architecture follows from these settings."""
        return Architecture(self.backbone, self.inflated, self.subject, self.frames, self.schedule == "paper")

    @property
    def clip_architecture(self) -> ClipArchitecture:
        """This is the architecture with `as_written`."""
        return ClipArchitecture(self.backbone, self.inflated, self.subject, self.frames)


@dataclass(frozen=True)
class FitSettings:
    """These fixed numbers train the `flunet` recipe.

    The `paper_` values tune the convolutions on the paper's schedule. The others train the dense layers, and are those
    with which docs/methods/flunet.md was measured.
    """

    folds: int = 5
    windows_per_clip: int = 5
    min_windows: int = 200
    max_windows: int = 4000
    batch_size: int = 128
    steps: int = 600
    learning_rate: float = 2e-3
    weight_decay: float = 1.0
    input_dropout: float = 0.2
    label_smoothing: float = 0.1
    paper_batch_size: int = 16
    paper_epochs: int = 50
    paper_learning_rates: tuple[float, float] = (1e-4, 5e-4)
    """The first is the 2-D stream's, and the second the 3-D stream's."""
    paper_populations: tuple[int, ...] = tuple(range(5, 51, 5))


FIT = FitSettings()
