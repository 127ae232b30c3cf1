"""Classifiers can also be fused by a fixed rule, which needs no fitting."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import log_softmax, logsumexp

from wardsight.core.arrays import Floats


def fused(members: Sequence[Floats], rule: Literal["sum", "product"]) -> Floats:
    """Return log probabilities from the sum or the product of the members' probabilities, given as logits."""
    logs = log_softmax(np.stack(members), axis=-1)
    return log_softmax(logsumexp(logs, axis=0) if rule == "sum" else logs.sum(0), axis=-1)
