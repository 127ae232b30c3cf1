"""This module gives the confidence interval of a rate of events."""

from scipy.special import gammaincinv


def poisson_interval(count: int, hours: float) -> tuple[float, float]:
    """Return the exact (Garwood) 95% interval of a rate per hour."""
    low = gammaincinv(count, 0.025) if count else 0
    return float(low / hours), float(gammaincinv(count + 1, 0.975) / hours)
