"""This module names the positions that a body can be in."""

from typing import Literal

Position = Literal["upright", "sitting", "lying", "floor", "unknown"]
"""Someone `upright` is on their feet, even if they bend or crouch. Someone `sitting` or `lying` is on a bed, a sofa or
a chair. Someone who sits or lies on the ground is on the `floor`.
"""
