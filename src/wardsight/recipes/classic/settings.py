"""These are the settings of the `classic` recipe."""

from pydantic import Field

from wardsight.actions.framewise import FramewiseSettings
from wardsight.actions.selector_settings import SelectorName


class ClassicSettings(FramewiseSettings):
    selector: SelectorName = "joint-entropy"
    features: int | None = Field(default=356, ge=1)
    """How many the selector keeps."""
