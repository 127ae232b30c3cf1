"""Cohorts show whom the model fails: each one's risk, reliability and trust is set against everyone's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Bools, Floats
from wardsight.evaluation.bootstrap import Interval
from wardsight.evaluation.metrics import Figures, Outcomes, Rates, figures_of, finite_or_none
from wardsight.evaluation.risk import Costs, reliability_bias, risk_bias, trust
from wardsight.training.datasets.samples import Sample

MAX_VALUES = 12
"""An attribute with more is cut into quarters if it is a number, and is otherwise a remark and no cohort."""
NOT_GIVEN = "not given"


@dataclass(frozen=True)
class Change:
    """This is a change from all the test rows to one cohort's; positive is better. `clear` if its interval omits 0."""

    value: float | None
    interval: Interval | None
    clear: bool


@dataclass(frozen=True)
class Cohort:
    """A cohort is the test rows that share one value of one attribute, with their figures."""

    attribute: str
    value: str
    people: int
    figures: Figures
    risk: float | None
    risk_bias: Change
    reliability_bias: Change
    trust_change: Change


def attributes_of(samples: Sequence[Sample]) -> tuple[dict[str, list[str]], list[str]]:
    """Return each sample's cohort by attribute, and the attributes with too many values to make cohorts."""
    rows = [dict(sample.cohorts) for sample in samples]
    attributes = {}
    skipped = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name, NOT_GIVEN) for row in rows]
        if len(set(values)) <= MAX_VALUES:
            attributes[name] = values
        elif quarters := _quarters(values):
            attributes[name] = quarters
        else:
            skipped.append(name)
    return attributes, skipped


def _quarters(values: list[str]) -> list[str] | None:
    try:
        numbers = np.array([np.nan if value == NOT_GIVEN else float(value.replace(",", ".")) for value in values])
    except ValueError:
        return None
    known = np.isfinite(numbers)
    quarters = np.where(known, np.searchsorted(np.quantile(numbers[known], [0.25, 0.5, 0.75]), numbers), -1)
    names = {q: f"{numbers[quarters == q].min():g} to {numbers[quarters == q].max():g}" for q in set(quarters[known])}
    return [names.get(quarter, NOT_GIVEN) for quarter in quarters]


def risk_of(rates: Rates, costs: Costs) -> Floats:
    """Return the risk as observed and in each resample, from the classes' mean sensitivity and specificity."""
    return costs.risk(rates.mean(rates.sensitivity), rates.mean(rates.specificity))


def cohorts_of(outcomes: Outcomes, attributes: dict[str, list[str]], costs: Costs) -> list[Cohort]:
    """Measure each value of each attribute against all the test rows."""
    everyone = outcomes.rates()
    usual_risk = risk_of(everyone, costs)

    def cohort(attribute: str, value: str, rows: Bools) -> Cohort:
        def change(values: Floats) -> Change:
            interval = outcomes.bootstrap.interval(values, rows)
            return Change(finite_or_none(values[0]), interval, bool(interval and (interval[0] > 0 or interval[1] < 0)))

        rates = outcomes.rates(rows)
        risk = risk_of(rates, costs)
        return Cohort(
            attribute,
            value,
            people=len(np.unique(outcomes.bootstrap.groups[rows])),
            figures=figures_of(outcomes, rows),
            risk=finite_or_none(risk[0]),
            risk_bias=change(risk_bias(usual_risk, risk)),
            reliability_bias=change(reliability_bias(everyone.accuracy, rates.accuracy)),
            trust_change=change(trust(rates.accuracy, risk) - trust(everyone.accuracy, usual_risk)),
        )

    return [
        cohort(attribute, value, np.array(values) == value)
        for attribute, values in attributes.items()
        for value in sorted(set(values))
    ]
