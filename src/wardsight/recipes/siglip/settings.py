"""These are the settings of the `siglip` recipe."""

from wardsight.core.settings import Strict


class SiglipSettings(Strict):
    names: bool = True
    """Start from what the classes' names mean. Without it, only the pictures count."""
