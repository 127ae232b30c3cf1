"""The settings of every recipe that classifies frame by frame."""

from pydantic import Field

from wardsight.actions.classifiers import Name
from wardsight.recipes.selectors import Selecting


class FramewiseSettings(Selecting):
    classifier: Name = "cubic-svm"
    moment: int = Field(default=5, ge=0, le=30)
    """Tenths of a second on either side over which features get a mean and a deviation. The paper's is 0."""
