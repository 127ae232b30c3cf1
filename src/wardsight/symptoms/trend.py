"""A Poisson CUSUM on hourly counts tests whether a zone's coughs and sneezes are rising above its own baseline.

The expected count of an hour is the baseline's rate times the readable person-hours in it, so an hour that was not
watched, or was empty, is no evidence either way.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wardsight.core.arrays import Floats

State = Literal["learning", "steady", "rising"]


@dataclass(frozen=True)
class TrendSettings:
    """TrendSettings holds the numbers of the CUSUM.

    The limit is set to keep false alerts below one a month, on the simulated zones of `tests/outbreaks.py`.

    daily_cap: the coughs and sneezes that one track may add in a day, so that a coughing fit is no outbreak.
    recent_hours: the hours that are tested.
    baseline_hours: the hours before those, which give the baseline.
    min_days, min_person_hours: the baseline is being learnt until it has people on so many days, and for so long.
    min_rate_hours: the person-hours that the last day needs for its rate to be given.
    rate_ratio: the rise that the test is quickest to find.
    block_hours: the length of the blocks over which the baseline's overdispersion is measured.
    limit_intercept, limit_slope: the limit is a line in the logarithm of the baseline's count over its dispersion.
    min_limit: the lowest that the limit can be.
    hysteresis: a rise ends once the evidence falls below the limit divided by this.
    """

    daily_cap: int = 2
    recent_hours: int = 72
    baseline_hours: int = 28 * 24
    min_days: int = 7
    min_person_hours: float = 20
    min_rate_hours: float = 0.25
    rate_ratio: float = 2.5
    block_hours: int = 6
    limit_intercept: float = 1.7
    limit_slope: float = 0.55
    min_limit: float = 3.5
    hysteresis: float = 3

    @property
    def total_hours(self) -> int:
        """The test reads this many hours: the baseline's, and then the recent ones."""
        return self.baseline_hours + self.recent_hours


SETTINGS = TrendSettings()


@dataclass(frozen=True)
class Trend:
    """A trend says whether a zone's coughs and sneezes are rising.

    baseline: the usual coughs and sneezes for each readable person-hour.
    rate: the same over the last day.
    evidence: the CUSUM statistic, which is 0 if nothing points to a rise.
    days: the days of the baseline on which people were seen.
    """

    state: State
    baseline: float | None
    rate: float | None
    evidence: float
    days: int


def trend_of(person_hours: Floats, counts: Floats, rising: bool = False) -> Trend:
    """Test a zone's recent hours against its baseline.

    person_hours: (total_hours,) the readable person-hours of each hour, the newest last. Or (ways, total_hours), with a
        row for each way of counting, such as with sound and without. Each row has a baseline of its own, and is left
        out until that has been learnt.
    counts: the coughs and sneezes of each hour, in the same shape.
    rising: True if the zone was rising before, in which case it stays so until well below the limit.
    """
    person_hours, counts = np.atleast_2d(person_hours, counts)
    past_hours = person_hours[:, : SETTINGS.baseline_hours]
    days_of_each = np.count_nonzero(past_hours.reshape(len(counts), -1, 24).sum(2), axis=1)
    learnt = (days_of_each >= SETTINGS.min_days) & (past_hours.sum(1) >= SETTINGS.min_person_hours)
    # The ways count by their share of the last day, or of all the time if nobody came on that day.
    in_use = person_hours[:, -24:].sum(1) + 1e-9 * person_hours.sum(1)
    days = int(days_of_each[in_use.argmax()])
    if not learnt[in_use.argmax()]:
        return Trend("learning", None, _rate_of(person_hours, counts), 0, days)

    rate = _rate_of(person_hours[learnt], counts[learnt])
    past_hours, recent_hours = np.split(person_hours[learnt], [SETTINGS.baseline_hours], axis=1)
    past_counts, recent_counts = np.split(counts[learnt], [SETTINGS.baseline_hours], axis=1)
    baselines = (past_counts.sum(1) + 0.5) / past_hours.sum(1)  # Jeffreys' prior keeps each above zero
    baseline = float(np.average(baselines, weights=in_use[learnt]))
    # People cough in clusters, so counts vary more than Poisson's, and each carries less evidence.
    expected = baselines @ past_hours
    residuals = (past_counts.sum(0) - expected).reshape(-1, SETTINGS.block_hours).sum(1)
    dispersion = max(float((residuals**2).sum() / expected.sum()), (1 + SETTINGS.daily_cap) / 2)

    ratio = SETTINGS.rate_ratio
    log_likelihood_ratios = recent_counts.sum(0) * np.log(ratio) - (ratio - 1) * baselines @ recent_hours
    sums = np.concatenate([[0], (log_likelihood_ratios / dispersion).cumsum()])
    evidence = float(sums[-1] - sums.min())

    # A busier zone has more chances to look high by luck, so its limit is higher.
    traffic = np.log((past_counts.sum() + 1) / dispersion)
    limit = max(SETTINGS.limit_intercept + SETTINGS.limit_slope * traffic, SETTINGS.min_limit)
    if rising:
        limit /= SETTINGS.hysteresis
    return Trend("rising" if evidence >= limit else "steady", baseline, rate, evidence, days)


def _rate_of(person_hours: Floats, counts: Floats) -> float | None:
    hours = person_hours[:, -24:].sum()
    return float(counts[:, -24:].sum() / hours) if hours >= SETTINGS.min_rate_hours else None
