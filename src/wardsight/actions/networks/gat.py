"""A graph attention network classifies a scene graph."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from wardsight.core.arrays import Floats

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of its own use of TorchScript
    from torch_geometric.data import Batch, Data
    from torch_geometric.nn import GATv2Conv, global_mean_pool

__all__ = ["Batch", "Data", "GraphNetwork", "as_data"]

HEADS = 2
WIDTH = 48


class GraphNetwork(nn.Module):
    """The network has one GATv2 layer with edge features and averaged heads, a mean over nodes, and a dense layer."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.attention = GATv2Conv(features, WIDTH, HEADS, concat=False, edge_dim=features, fill_value=0.0)
        self.dense = nn.Linear(WIDTH, classes)

    def forward(self, graphs: Batch) -> torch.Tensor:
        """Return (graphs, classes) logits."""
        nodes = self.attention(graphs.x, graphs.edge_index, graphs.edge_attr).relu()
        return self.dense(global_mean_pool(nodes, graphs.batch, graphs.num_graphs))


def as_data(names: Sequence[str], edges: Sequence[tuple[int, str, int]], vector: Callable[[str], Floats]) -> Data:
    """Build the network's input from objects' names and (subject, predicate, object) edges.

    vector: gives a phrase's word vector.

    Messages pass both ways along a relation. A graph with nothing in it has one node that says so.
    """
    nodes = np.array([vector(name) for name in names or ["nothing"]])
    pairs = [pair for one, _, other in edges for pair in ((one, other), (other, one))]
    words = np.array([vector(word) for _, word, _ in edges], np.float32).reshape(-1, nodes.shape[1]).repeat(2, axis=0)
    scale = np.float32(nodes.shape[1] ** 0.5 / 2)  # unit vectors are far smaller than the initial weights expect
    return Data(
        torch.tensor(nodes * scale), torch.tensor(pairs, dtype=torch.long).view(-1, 2).T, torch.tensor(words * scale)
    )
