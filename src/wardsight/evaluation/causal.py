"""In the Res-TCN paper's causal network, cohorts bear on whether an action is named, and whether the answer is right.

In the paper the cohorts reach `match` only through `valid`. A model that nearly always names some action would then
show no bias at all, so here they are parents of both. Each cohort also depends on those before it: age, gender and
ward go together, and taking them as independent would spread one group's errors over everyone.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Bools, Floats, Ints
from wardsight.core.bayes import BayesianNetwork, Node

VALID = "valid"
MATCH = "match"
ANSWERS = ("yes", "no")
MAX_CELLS = 10_000
"""Attributes are taken in the table's order, for as long as their combinations number no more."""


@dataclass(frozen=True)
class Influence:
    """This is one cohort's influence on the answers.

    prior: the cohort's probability. valid, match: the probability of each, given the cohort.
    given_match, given_mismatch: the cohort's probability, given a right or a wrong answer.
    """

    attribute: str
    value: str
    prior: float
    valid: float
    match: float
    given_match: float
    given_mismatch: float


def causal_network(attributes: Mapping[str, Sequence[str]], valid: Bools, match: Bools) -> BayesianNetwork:
    """Fit the network to the test rows.

    attributes: each row's cohort, by attribute.
    valid: True where an action was named, and not `other`. match: True where the answer was right.
    """
    nodes: list[Node] = []
    places: list[Ints] = []

    def add(name: str, states: Sequence[str], place: Ints) -> None:
        places.append(place)
        table = _table(places, [*(len(node.states) for node in nodes), len(states)])
        nodes.append(Node(name, states, table, [node.name for node in nodes]))

    for name, values in attributes.items():
        states, place = np.unique(values, return_inverse=True)
        if len(states) > 1 and len(states) * math.prod(len(node.states) for node in nodes) <= MAX_CELLS:
            add(f"{name} (cohort)" if name in (VALID, MATCH) else name, states.tolist(), place)
    for name, outcome in ((VALID, valid), (MATCH, match)):
        add(name, ANSWERS, (~outcome).astype(int))
    return BayesianNetwork(nodes)


def _table(places: Sequence[Ints], sizes: Sequence[int]) -> Floats:
    """Return the last variable's probabilities, given the others.

    Their combinations share one imagined row, so one that has no rows is average.
    """
    rows = np.zeros(sizes)
    np.add.at(rows, tuple(places), 1)
    overall = np.maximum(rows.reshape(-1, sizes[-1]).sum(0), 0.5)
    rows += overall / overall.sum() / np.count_nonzero(rows.sum(-1))
    return rows / rows.sum(-1, keepdims=True)


def influences(network: BayesianNetwork) -> list[Influence]:
    """Query the network for the influence of each value of each attribute."""
    found = []
    for node in list(network.nodes.values())[:-2]:
        right, wrong = (network.query(node.name, {MATCH: answer}) for answer in ANSWERS)
        for state, prior in network.query(node.name).items():
            valid, match = (network.query(name, {node.name: state})["yes"] for name in (VALID, MATCH))
            found.append(Influence(node.name, state, prior, valid, match, right[state], wrong[state]))
    return found
