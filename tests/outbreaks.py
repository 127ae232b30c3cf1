"""A zone's hourly counts, simulated. Visitors come by day; most never cough, and a few cough in fits."""

import numpy as np

from wardsight.symptoms.trend import SETTINGS, trend_of

SPAN = SETTINGS.total_hours


def simulated(rng, hours, visitors, ill):
    """visitors: a day's, who stay half an hour on average. ill: the share who cough, for all or for each hour."""
    by_day = 1 + 0.8 * np.sin(np.arange(hours) * 2 * np.pi / 24)
    watched = np.repeat(rng.random(hours // 6 + 1) > 0.03, 6)[:hours]
    when = np.repeat(np.arange(hours), rng.poisson(visitors / 24 * by_day * watched))
    stays, coughing = rng.exponential(0.5, len(when)), rng.random(len(when)) < np.broadcast_to(ill, hours)[when]
    bouts = rng.poisson(stays * (coughing * rng.gamma(1, 8, len(when)) + 0.02))
    return np.bincount(when, stays, hours), np.bincount(when, np.minimum(bouts, SETTINGS.daily_cap), hours)


def states(person_hours, counts):
    """Whether it is rising at each hour from the end of the first `SPAN`."""
    rising = [False]
    for stop in range(SPAN + 1, len(counts) + 1):
        rising.append(
            trend_of(person_hours[stop - SPAN : stop], counts[stop - SPAN : stop], rising[-1]).state == "rising"
        )
    return np.array(rising)


def false_alerts_a_month(rng, visitors, months):
    return (np.diff(states(*simulated(rng, SPAN + 720 * months, visitors, 0.1)).astype(int)) > 0).sum() / months


def share_flagged(rng, visitors, trials, hours=24):
    """Within these hours of the rate's tripling."""
    ill = np.where(np.arange(SPAN + hours) < SPAN, 0.1, 0.327)  # the false events do not triple
    return np.mean([states(*simulated(rng, SPAN + hours, visitors, ill)).any() for _ in range(trials)])
