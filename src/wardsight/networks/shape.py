"""The skeleton network's shape, apart from its torch code so that watching need not import that."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class Shape(BaseModel):
    """members: networks in the ensemble. dilations: one residual block for each, reaching that many ticks."""

    model_config = ConfigDict(frozen=True)

    members: int = Field(ge=1, le=16)
    width: int = Field(default=96, ge=1, le=1024)
    dilations: tuple[Annotated[int, Field(ge=0, le=64)], ...] = Field(default=(1, 2, 4, 8, 10, 1), max_length=16)

    @property
    def reach(self) -> int:
        return sum(self.dilations)
