"""These are the settings of the `classic` recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from wardsight.actions.framewise import FramewiseSettings
from wardsight.actions.paper_settings import PaperSettings
from wardsight.actions.selector_settings import SelectorName
from wardsight.recipes.classic.as_written import ClassicModelAsWritten
from wardsight.recipes.classic.model import ClassicModel


class ClassicSettings(FramewiseSettings, PaperSettings):
    """These are the settings that a user can give the `classic` recipe."""

    PAPER_VALUES: ClassVar[Mapping[str, Any]] = {"moment": 0}

    selector: SelectorName = "joint-entropy"
    features: int | None = Field(default=356, ge=1)
    """How many the selector keeps."""

    @property
    def model_class(self) -> type[ClassicModel]:
        """This is the kind of model that these settings make."""
        return ClassicModelAsWritten if self.as_written else ClassicModel


@dataclass(frozen=True)
class PersonClassifierSettings:
    """These fixed numbers train the classifier that tells people from other moving regions.

    The recipe's design was chosen on the first five people of the Weizmann set.
    """

    max_clips: int = 100
    frames_per_clip: int = 4
    folds: int = 4
    usual_height_percentile: float = 60
    height_tolerance: float = 0.15
    """A region shows the whole person if its height is within this share of its usual height."""


PERSON_CLASSIFIER = PersonClassifierSettings()
