"""What the recipes that tune a pretrained network share."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

Backbone = Annotated[str, Field(pattern=r"^\w[\w.]*$")]
"""A name in timm's own list. An address on a hub is none, so a model folder cannot make anything be fetched."""

OwnWeights = Annotated[Path | None, Field(exclude=True)]
"""Only training reads it. A model folder holds all of its networks, and no paths."""

ALL_STAGES = 99
