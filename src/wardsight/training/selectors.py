"""The feature selector that a recipe's settings name is built and fitted here."""

from typing import Any

from wardsight.actions.selector_settings import SelectorSettings
from wardsight.core.arrays import Floats, Ints
from wardsight.selection import swarms
from wardsight.selection.entropy import EntropySelector, JointEntropyPCA
from wardsight.selection.search import SwarmSelector
from wardsight.selection.serial import SerialFusion

FEATURES_PER_COMPONENT = 500 / 356
"""Sharif et al. keep 500 features by joint entropy, and reduce them to 356 principal components."""


def fit_selector(settings: SelectorSettings, rows: Floats, truths: Ints, groups: Ints, seed: int) -> Any:
    """Return the fitted selector, or None if the settings ask for none.

    rows: (rows, features). truths: (rows,) classes. groups: (rows,) people, whom a swarm's inner folds hold out.
    """

    def swarm(name: str, count: int | None) -> SwarmSelector:
        moves = getattr(swarms, name.replace("-", "_"))
        return SwarmSelector(moves, settings.population, settings.iterations, count=count, random_state=seed)

    count = settings.features or max(rows.shape[1] // 2, 1)
    match settings.selector:
        case "none":
            return None
        case "entropy":
            return EntropySelector(count).fit(rows)
        case "joint-entropy":
            return JointEntropyPCA(round(count * FEATURES_PER_COMPONENT), count).fit(rows, truths)
        case "serial":
            return SerialFusion([swarm("bee-colony", count), EntropySelector(count)]).fit(rows, truths, groups)
    return swarm(settings.selector, settings.features).fit(rows, truths, groups)
