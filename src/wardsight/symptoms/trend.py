"""Whether a zone's coughs and sneezes are rising: a Poisson CUSUM on hourly counts, against its own baseline.

The expected count of an hour is the baseline's rate times the readable person-hours in it, so an hour that was not
watched, or was empty, is no evidence either way.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wardsight.core.arrays import Floats

CAP = 2
"""The coughs and sneezes that one track may add in a day."""
RECENT, BASELINE = 72, 28 * 24
"""Hours that are tested, and hours before those that give the baseline."""
LEAST_DAYS, LEAST_PERSON_HOURS = 7, 20
RATIO = 2.5
"""The rise that the test is quickest to find."""

State = Literal["learning", "steady", "rising"]


@dataclass(frozen=True)
class Trend:
    """baseline, rate: for each readable person-hour; the rate is of the last day.
    days: those of the baseline with people.
    """

    state: State
    baseline: float | None
    rate: float | None
    evidence: float
    days: int


def trend_of(person_hours: Floats, counts: Floats, rising: bool = False) -> Trend:
    """Both have `BASELINE + RECENT` hours. rising: it was so before, and then stays so until well below the limit."""
    hours, known = person_hours[:BASELINE], counts[:BASELINE]
    days = int(np.count_nonzero(hours.reshape(-1, 24).sum(1)))
    rate = float(counts[-24:].sum() / exposure) if (exposure := person_hours[-24:].sum()) >= 0.25 else None
    if days < LEAST_DAYS or hours.sum() < LEAST_PERSON_HOURS:
        return Trend("learning", None, rate, 0, days)
    baseline = float((known.sum() + 0.5) / hours.sum())
    # People cough in clusters, so counts vary more than Poisson's, and each carries less evidence.
    residuals = (known - baseline * hours).reshape(-1, 6).sum(1)
    dispersion = max(float((residuals**2).sum() / (baseline * hours.sum())), (1 + CAP) / 2)
    steps = (counts[BASELINE:] * np.log(RATIO) - (RATIO - 1) * baseline * person_hours[BASELINE:]) / dispersion
    sums = np.concatenate([[0], steps.cumsum()])
    evidence = float(sums[-1] - sums.min())
    # A busier zone has more chances to look high by luck. This keeps false alerts below one a month.
    limit = max(1.7 + 0.55 * np.log((known.sum() + 1) / dispersion), 3.5)
    return Trend("rising" if evidence >= limit / (3 if rising else 1) else "steady", baseline, rate, evidence, days)
