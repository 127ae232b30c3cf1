"""This module does exact inference in small discrete Bayesian networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError

Likelihood = tuple[Sequence[str], Floats]
"""A likelihood names some nodes, and gives an observation's probability under each combination of their states."""


@dataclass(frozen=True)
class Node:
    """A Node is one discrete variable with its conditional probability table.

    states: the names of the values that it can take.
    table: has an axis for each parent, and a last for the node's own states, along which it sums to 1.
    parents: the names of its parent nodes, in the order of the table's axes.
    """

    name: str
    states: Sequence[str]
    table: Floats
    parents: Sequence[str] = ()


class BayesianNetwork:
    """A BayesianNetwork answers queries exactly, by summing over the product of its nodes' tables."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}

    def query(
        self, name: str, given: Mapping[str, str] | None = None, observed: Sequence[Likelihood] = ()
    ) -> dict[str, float]:
        """Return the posterior probability of each state of the node `name`.

        given: the states of other nodes that are known for certain, by node.
        observed: the likelihoods of any noisy observations.
        """
        factors = [((*node.parents, node.name), node.table) for node in self.nodes.values()]
        for other, state in (given or {}).items():
            states = self._node(other).states
            if state not in states:
                raise InputError(f"{other}: has no state {state!r}; it has {', '.join(states)}")
            factors.append(((other,), np.eye(len(states))[states.index(state)]))
        states = self._node(name).states
        axes = {each: axis for axis, each in enumerate(self.nodes)}
        operands: list[Any] = []
        for names, table in (*factors, *observed):
            operands += [table, [axes[each] for each in names]]
        joint = np.einsum(*operands, [axes[name]], optimize=True)
        if not joint.sum() > 0:
            raise InputError("this evidence is impossible under the network's tables")
        return dict(zip(states, (joint / joint.sum()).tolist(), strict=True))

    def _node(self, name: str) -> Node:
        if name not in self.nodes:
            raise InputError(f"{name}: no such node; there are {', '.join(self.nodes)}")
        return self.nodes[name]
