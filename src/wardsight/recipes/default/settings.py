"""These are the settings of the `default` recipe."""

from pydantic import Field

from wardsight.actions.networks.tcn_settings import TcnSettings


class DefaultSettings(TcnSettings):
    steps: int | None = Field(default=None, ge=20)
    """Batches that the skeleton network learns from. By default 5 for each clip, from 600 to 5,000."""
