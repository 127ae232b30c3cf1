"""The Res-TCN paper's causal network: the cohorts bear on whether an action is named, and whether the answer is right.

In the paper the cohorts reach `match` only through `valid`. A model that nearly always names some action would then
show no bias at all, so here they are parents of both.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.arrays import Bools, Floats, Ints
from wardsight.bayes import BayesianNetwork, Node

VALID, MATCH, ANSWERS = "valid", "match", ("yes", "no")
MOST_CELLS = 10_000
"""Attributes are taken in the table's order, for as long as their combinations number no more."""


@dataclass(frozen=True)
class Influence:
    """Of one cohort. Forwards: the probability of `valid` and of `match` given it. Backwards: its own, given those."""

    attribute: str
    value: str
    prior: float
    valid: float
    match: float
    given_match: float
    given_mismatch: float


def causal_network(attributes: Mapping[str, Sequence[str]], valid: Bools, match: Bools) -> BayesianNetwork:
    """valid: for each row, an action was named and not `other`. match: the answer was right."""
    nodes: list[Node] = []
    places: list[Ints] = []
    for name, values in attributes.items():
        states, place, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(states) > 1 and len(states) * math.prod(len(node.states) for node in nodes) <= MOST_CELLS:
            nodes.append(
                Node(f"{name} (cohort)" if name in (VALID, MATCH) else name, states.tolist(), counts / len(place))
            )
            places.append(place)
    for name, outcome in ((VALID, valid), (MATCH, match)):
        table = _table(places, [len(node.states) for node in nodes], outcome)
        nodes.append(Node(name, ANSWERS, table, [node.name for node in nodes]))
        places.append((~outcome).astype(int))
    return BayesianNetwork(nodes)


def _table(places: Sequence[Ints], sizes: Sequence[int], outcome: Bools) -> Floats:
    """Each combination has one imagined row at the overall rate, which is all that one with no rows has."""
    rows, yes = np.zeros(sizes), np.zeros(sizes)
    if places:
        np.add.at(rows, tuple(places), 1)
        np.add.at(yes, tuple(places), outcome)
    share = (yes + (outcome.sum() + 0.5) / (len(outcome) + 1)) / (rows + 1)
    return np.stack([share, 1 - share], -1)


def influences(network: BayesianNetwork) -> list[Influence]:
    found = []
    for node in list(network.nodes.values())[:-2]:
        right, wrong = (network.query(node.name, {MATCH: answer}) for answer in ANSWERS)
        for state, prior in zip(node.states, node.table.tolist(), strict=True):
            valid, match = (network.query(name, {node.name: state})["yes"] for name in (VALID, MATCH))
            found.append(Influence(node.name, state, prior, valid, match, right[state], wrong[state]))
    return found
