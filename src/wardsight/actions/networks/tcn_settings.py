"""The skeleton network's settings are apart from its torch code, so that watching need not import torch."""

from typing import Annotated

from pydantic import Field

from wardsight.core.settings import Strict


class TcnSettings(Strict):
    """These settings give the size of an ensemble of temporal convolutional networks."""

    members: int = Field(default=4, ge=1, le=16)
    """Networks in the ensemble, each of which holds out one fold of the people."""
    width: int = Field(default=96, ge=1, le=1024)
    """Channels in each block."""
    dilations: tuple[Annotated[int, Field(ge=0, le=64)], ...] = Field(default=(1, 2, 4, 8, 10, 1), max_length=16)
    """One residual block for each, reaching that many ticks."""

    @property
    def reach(self) -> int:
        """A tick's score depends on this many ticks on either side."""
        return sum(self.dilations)
