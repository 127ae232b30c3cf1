"""A graph attention network classifies a scene graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wardsight.core.arrays import Floats

HEADS = 2
WIDTH = 48
NEGATIVE_SLOPE = 0.2


@dataclass(frozen=True)
class Graphs:
    """This holds one graph, or several side by side.

    nodes: (nodes, features). owners: (nodes,) the graph of each, from 0.
    edges: (edges, features). ends: (2, edges) the node that each comes from, and the one that it goes to.
    """

    nodes: torch.Tensor
    owners: torch.Tensor
    edges: torch.Tensor
    ends: torch.Tensor

    @staticmethod
    def joined(graphs: Sequence[Graphs]) -> Graphs:
        """Return single graphs as one batch."""
        sizes = torch.tensor([len(graph.nodes) for graph in graphs])
        firsts = sizes.cumsum(0) - sizes
        return Graphs(
            torch.cat([graph.nodes for graph in graphs]),
            torch.repeat_interleave(sizes),
            torch.cat([graph.edges for graph in graphs]),
            torch.cat([graph.ends + first for graph, first in zip(graphs, firsts, strict=True)], 1),
        )

    def to(self, device: str) -> Graphs:
        """Return the same graphs on a device."""
        return Graphs(*(values.to(device) for values in vars(self).values()))


class GraphAttention(nn.Module):
    """This is a GATv2 layer (Brody et al., 2022) with edge features and averaged heads.

    Its parameters have the names of PyTorch Geometric's `GATv2Conv`, which saved models hold. That library cannot be
    imported with a current torch.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.lin_l, self.lin_r = nn.Linear(features, HEADS * WIDTH), nn.Linear(features, HEADS * WIDTH)
        self.lin_edge = nn.Linear(features, HEADS * WIDTH, bias=False)
        self.att, self.bias = nn.Parameter(torch.empty(1, HEADS, WIDTH)), nn.Parameter(torch.zeros(WIDTH))
        for weight in (self.lin_l.weight, self.lin_r.weight, self.lin_edge.weight, self.att[0]):
            nn.init.xavier_uniform_(weight)

    def forward(self, graphs: Graphs) -> torch.Tensor:
        """Return (nodes, `WIDTH`) states. Each node attends to those that point to it, and to itself."""
        count, between = len(graphs.nodes), graphs.ends[0] != graphs.ends[1]
        loops = torch.arange(count, device=graphs.nodes.device).expand(2, -1)
        sources, targets = torch.cat([graphs.ends[:, between], loops], 1)
        edges = functional.pad(self.lin_edge(graphs.edges[between]), (0, 0, 0, count))
        messages = self.lin_l(graphs.nodes)[sources]
        joint = functional.leaky_relu(messages + self.lin_r(graphs.nodes)[targets] + edges, NEGATIVE_SLOPE)
        scores = (joint.unflatten(1, (HEADS, WIDTH)) * self.att).sum(-1)
        # This is a softmax over the edges into each node.
        highest = scores.new_zeros(count, HEADS).scatter_reduce(
            0, targets[:, None].expand_as(scores), scores.detach(), "amax", include_self=False
        )
        weights = (scores - highest[targets]).exp()
        weights = weights / _sums(weights, targets, count)[targets]
        return _sums(messages.unflatten(1, (HEADS, WIDTH)) * weights[..., None], targets, count).mean(1) + self.bias


class GraphNetwork(nn.Module):
    """The network has one attention layer, a mean over nodes, and a dense layer."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.attention = GraphAttention(features)
        self.dense = nn.Linear(WIDTH, classes)

    def forward(self, graphs: Graphs) -> torch.Tensor:
        """Return (graphs, classes) logits."""
        sizes = graphs.owners.bincount()
        return self.dense(_sums(self.attention(graphs).relu(), graphs.owners, len(sizes)) / sizes[:, None])


def _sums(values: torch.Tensor, groups: torch.Tensor, count: int) -> torch.Tensor:
    return values.new_zeros(count, *values.shape[1:]).index_add(0, groups, values)


def as_graph(
    names: Sequence[str], edges: Sequence[tuple[int, str, int]], vector: Callable[[str], Floats], directed: bool = False
) -> Graphs:
    """Build the network's input from objects' names and (subject, predicate, object) edges.

    vector: gives a phrase's word vector.
    directed: True if messages pass only from a relation's subject to its object, and False if both ways.

    A graph with nothing in it has one node that says so.
    """
    nodes = np.array([vector(name) for name in names or ["nothing"]])
    ways = 1 if directed else 2
    pairs = [pair for one, _, other in edges for pair in ((one, other), (other, one))[:ways]]
    words = (
        np.array([vector(word) for _, word, _ in edges], np.float32).reshape(-1, nodes.shape[1]).repeat(ways, axis=0)
    )
    scale = np.float32(nodes.shape[1] ** 0.5 / 2)  # unit vectors are far smaller than the initial weights expect
    ends = torch.tensor(pairs, dtype=torch.long).view(-1, 2).T
    return Graphs(
        torch.tensor(nodes * scale), torch.zeros(len(nodes), dtype=torch.long), torch.tensor(words * scale), ends
    )
