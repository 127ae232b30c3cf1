"""This module holds the public call `wardsight.flu_support`."""

from pathlib import Path

from wardsight.actions.model_folder import read_manifest
from wardsight.api.inputs import Folder, folder_of
from wardsight.core.errors import InputError
from wardsight.symptoms.flu import Evidence, FluNetwork, FluSupport, ThreeNode
from wardsight.symptoms.flu_tables import read_tables

BAYESIAN = "bayesian"
THREE_NODE = "three-node"


def flu_support(
    *,
    coughs: int = 0,
    sneezes: int = 0,
    seconds: float = 0.0,
    listened: float = 0.0,
    microphone_coughs: int = 0,
    microphone_seconds: float = 0.0,
    fever: bool | None = None,
    temperature: float | None = None,
    network: Folder = BAYESIAN,
    model: Folder | None = None,
    risk: float | None = None,
) -> FluSupport:
    """Estimate one person's chance of flu from what was observed. This is a screening aid, never a diagnosis.

    coughs, sneezes: the events that `model` gave for them.
    seconds: the time for which it could read them.
    listened: the part of that time in which it used the camera's sound too.
    microphone_coughs: the bouts of coughing that another microphone counted.
    microphone_seconds: the time for which it listened.
    fever: a wearable's or a thermometer's verdict.
    temperature: its reading in degrees Celsius, in place of `fever`.
    network: `bayesian`, a file of your own tables for that network, or `three-node`.
    model: the folder of the model that gave the counts, whose error rates are weighed. By default, the built-in one.
    risk: the three-node network's penalty.
    """
    evidence = Evidence(coughs, sneezes, seconds, microphone_coughs, microphone_seconds, fever, temperature, listened)
    return flu_network(network, model, risk).support(evidence)


def flu_network(network: Folder, model: Folder | None, risk: float | None = None) -> FluNetwork | ThreeNode:
    """Return the network that these arguments of `flu_support` name."""
    measured = read_manifest(folder_of(model)).training.held_out
    named = str(network).strip().lower().replace("_", "-")
    if named == THREE_NODE:
        return ThreeNode(measured, risk)
    if risk is not None:
        raise InputError(f"risk: only the {THREE_NODE} network has this penalty")
    return FluNetwork(read_tables(None if named == BAYESIAN else Path(network)), measured)
