"""A comparison ranks several recipes, or several values of one setting, on the same splits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binomtest

from wardsight.evaluation.bootstrap import Bootstrap, Interval
from wardsight.evaluation.evaluation import Evaluation, to_json_types
from wardsight.evaluation.predictions import Prediction


@dataclass(frozen=True)
class Contender:
    """A contender is one method in a comparison.

    clips_per_second: how fast it classifies from video, with nothing cached.
    behind: the best one's accuracy less its own, on the clips that both could read. It has an interval by person.
    p_value: of that gap, by McNemar's exact test on the clips, with Holm's correction. The best has none.
    clear: True if the interval and the test agree that it is worse.
    """

    name: str
    evaluation: Evaluation = field(repr=False)
    clips_per_second: float | None
    behind: float = 0.0
    behind_interval: Interval | None = None
    p_value: float | None = None
    clear: bool = False

    @property
    def features_kept(self) -> int | None:
        """This is the mean number of features that its selector kept, or None without one."""
        kept = self.evaluation.facts.get("features_kept")
        return None if kept is None else round(kept)

    def to_json(self) -> dict[str, Any]:
        """Return its own figures and its evaluation's, in JSON's types."""
        own = {name: value for name, value in vars(self).items() if name != "evaluation"}
        return to_json_types(own | {"features_kept": self.features_kept}) | self.evaluation.to_json()


def ranked(entries: Sequence[tuple[str, Evaluation, float | None]]) -> list[Contender]:
    """Test each entry against the most accurate. An entry is a name, an evaluation and a speed; their order stays."""
    best = max(entries, key=lambda entry: entry[1].accuracy)
    tests = {
        entry[0]: _paired_test(best[1].predictions, entry[1].predictions) for entry in entries if entry is not best
    }
    corrected, highest = {}, 0.0
    for rank, name in enumerate(sorted(tests, key=lambda name: tests[name][2])):
        corrected[name] = highest = min(max(highest, (len(tests) - rank) * tests[name][2]), 1)
    contenders = []
    for name, evaluation, speed in entries:
        behind, interval, _ = tests.get(name, (0.0, None, None))
        clear = bool(interval and interval[0] > 0 and corrected[name] < 0.05)
        contenders.append(Contender(name, evaluation, speed, behind, interval, corrected.get(name), clear))
    return contenders


def _paired_test(best: Sequence[Prediction], other: Sequence[Prediction]) -> tuple[float, Interval | None, float]:
    """Return the gap in accuracy, its interval, and McNemar's uncorrected p-value."""
    right = {(row.split, row.sample): row.right for row in best}
    pairs = [(row.sample, right[key] - row.right) for row in other if (key := (row.split, row.sample)) in right]
    if not pairs:
        return 0.0, None, 1.0
    bootstrap = Bootstrap([sample for sample, _ in pairs])
    totals = bootstrap.totals(np.array([lead + 1 for _, lead in pairs]), 3)
    behind = (totals[:, 2] - totals[:, 0]) / totals.sum(1)
    # A clip that several splits test counts once, for whichever got it right more often.
    leads = Counter[object]()
    for sample, lead in pairs:
        leads[sample] += lead
    wins = sum(lead > 0 for lead in leads.values())
    losses = sum(lead < 0 for lead in leads.values())
    p_value = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    return float(behind[0]), bootstrap.interval(behind), p_value
