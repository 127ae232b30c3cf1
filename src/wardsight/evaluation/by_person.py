"""Accuracy by person shows whether a model fails a few people, or everyone a little."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wardsight.evaluation.bootstrap import Interval, at_least_binomial
from wardsight.evaluation.predictions import Prediction


@dataclass(frozen=True)
class PersonFigures:
    """These are the figures of one person's `n` test rows.

    interval: Wilson's, on their distinct clips. tested_in: the splits that tested them.
    """

    n: int
    accuracy: float
    interval: Interval
    tested_in: list[str]


def figures_by_person(predictions: Sequence[Prediction]) -> dict[str, PersonFigures]:
    """Return the figures of each named subject, the least accurate first."""
    rows_of = defaultdict[str, list[Prediction]](list)
    for row in predictions:
        if row.sample.subject:
            rows_of[row.sample.subject].append(row)
    figures = {}
    for person, rows in rows_of.items():
        accuracy = sum(row.right for row in rows) / len(rows)
        interval = at_least_binomial(None, accuracy, len({row.sample for row in rows}))
        figures[person] = PersonFigures(len(rows), accuracy, interval, list(dict.fromkeys(row.split for row in rows)))
    return dict(sorted(figures.items(), key=lambda item: (item[1].accuracy, item[0])))
