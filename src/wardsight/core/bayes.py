"""Small discrete Bayesian networks, with exact inference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError

Likelihood = tuple[Sequence[str], Floats]
"""Some nodes' names, and how likely an observation is under each combination of their states."""


@dataclass(frozen=True)
class Node:
    """table: an axis for each parent, and a last for the node's own states, along which it sums to 1."""

    name: str
    states: Sequence[str]
    table: Floats
    parents: Sequence[str] = ()


class BayesianNetwork:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}

    def query(
        self, name: str, given: Mapping[str, str] | None = None, observed: Sequence[Likelihood] = ()
    ) -> dict[str, float]:
        """The probability of each state of a node, given the states of others and any noisy observations."""
        factors = [((*node.parents, node.name), node.table) for node in self.nodes.values()]
        for other, state in (given or {}).items():
            if state not in (states := self._node(other).states):
                raise InputError(f"{other}: has no state {state!r}; it has {', '.join(states)}")
            factors.append(((other,), np.eye(len(states))[states.index(state)]))
        axes, states = {each: axis for axis, each in enumerate(self.nodes)}, self._node(name).states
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
