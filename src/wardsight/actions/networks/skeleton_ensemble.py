"""This module runs a stored ensemble of skeleton networks on a window, which needs no torch."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from wardsight.actions.decisions import Classes
from wardsight.actions.features.skeleton import FEATURES, skeleton_features
from wardsight.actions.model import while_present
from wardsight.actions.networks.tcn_graph import ensemble_graph
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.core.arrays import Floats, Tensors
from wardsight.core.window import Window

if TYPE_CHECKING:
    from torch import nn


def ensemble_of(classes: Classes, settings: TcnSettings, tensors: Tensors) -> TrainedNetwork:
    """Wrap the stored tensors of an ensemble of skeleton networks, which is built only when needed."""

    def build() -> nn.Module:
        from wardsight.actions.networks.tcn import TCN, Ensemble

        return Ensemble(TCN(FEATURES, len(classes), settings) for _ in range(settings.members))

    architecture = settings.model_dump_json(include=set(TcnSettings.model_fields))
    shape = (2, -1, FEATURES)
    graph = partial(ensemble_graph, tensors, shape, len(classes), settings)
    return TrainedNetwork("skeleton", architecture, build, shape, tensors, graph=graph)


def tick_scores(window: Window, network: Callable[[Floats], Floats]) -> Floats:
    """Return (ticks, classes) log probabilities, averaged over the window and its mirror image."""
    return while_present(network(skeleton_features([window, window.mirrored()])).mean(0), window)
