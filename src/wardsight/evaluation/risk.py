"""Risk, reliability and trust are as the Res-TCN paper defines them. Each works on numbers and on arrays."""

import math
from dataclasses import dataclass

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError


@dataclass(frozen=True)
class Costs:
    """These are the costs of a missed action and of a false alarm, in any one unit."""

    miss: float = 1.0
    false_alarm: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 <= cost < math.inf for cost in (self.miss, self.false_alarm)) or not self.miss + self.false_alarm:
            raise InputError("the costs of a miss and of a false alarm are numbers from 0, and not both 0")

    def risk[N: (float, Floats)](self, sensitivity: N, specificity: N) -> N:
        """Return the sum of the miss rate and the false-alarm rate, each times its cost."""
        return self.miss * (1 - sensitivity) + self.false_alarm * (1 - specificity)


def risk_bias[N: (float, Floats)](baseline: N, cohort: N) -> N:
    """Compare two risks. The result is positive where the cohort is safer."""
    return baseline - cohort


def reliability_bias[N: (float, Floats)](baseline: N, cohort: N) -> N:
    """Compare two accuracies. The result is positive where the cohort is more reliable."""
    return cohort - baseline


def trust[N: (float, Floats)](reliability: N, risk: N) -> N:
    """Return reliability, penalised by risk.

    The paper leaves this function open. This is the penalty that it applies to the probability of flu.
    """
    return reliability / (1 + risk)
