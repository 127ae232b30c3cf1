"""The feature selector that a recipe's settings name is built and fitted here."""

from typing import Any

from wardsight.actions.selector_settings import SelectorSettings
from wardsight.core.arrays import Floats, Ints
from wardsight.selection import swarms
from wardsight.selection.entropy import EntropySelector, JointEntropyPCA
from wardsight.selection.search import SwarmSelector
from wardsight.selection.serial import SerialConcatenation, SerialFusion

FEATURES_PER_COMPONENT = 500 / 356
"""Sharif et al. keep 500 features by joint entropy, and reduce them to 356 principal components."""


def fit_selector(
    settings: SelectorSettings,
    rows: Floats,
    truths: Ints,
    groups: Ints,
    seed: int,
    as_written: bool = False,
    clips: Ints | None = None,
) -> Any:
    """Return the fitted selector, or None if the settings ask for none.

    rows: (rows, features). truths: (rows,) classes. groups: (rows,) people, whom a swarm's inner folds hold out.
    as_written: True for each selector as its paper has it. clips: (rows,) the clip of each row that is a frame.
    """

    def swarm(name: str, count: int | None) -> SwarmSelector:
        plain_bees = as_written and name == "bee-colony"
        moves = swarms.plain_bee_colony if plain_bees else getattr(swarms, name.replace("-", "_"))
        return SwarmSelector(
            moves, settings.population, settings.iterations, count=count, random_state=seed, counted_errors=as_written
        )

    count = settings.features or max(rows.shape[1] // 2, 1)
    match settings.selector:
        case "none":
            return None
        case "entropy":
            return EntropySelector(count).fit(rows)
        case "joint-entropy":
            nearest = round(count * FEATURES_PER_COMPONENT)
            return JointEntropyPCA(nearest, count, "frames" if as_written else "classes").fit(rows, truths, clips)
        case "serial":
            fusion = SerialConcatenation if as_written else SerialFusion
            return fusion([swarm("bee-colony", count), EntropySelector(count)]).fit(rows, truths, groups)
    return swarm(settings.selector, settings.features).fit(rows, truths, groups)
