"""`wardsight.flu_support`."""

from pathlib import Path

from wardsight.actions.model_folder import read_manifest
from wardsight.api.inputs import Folder, folder_of
from wardsight.core.errors import InputError
from wardsight.symptoms.flu import Evidence, FluNetwork, FluSupport, ThreeNode
from wardsight.symptoms.flu_tables import read_tables

BAYESIAN, THREE_NODE = "bayesian", "three-node"


def flu_support(
    *,
    coughs: int = 0,
    sneezes: int = 0,
    seconds: float = 0.0,
    microphone_coughs: int = 0,
    microphone_seconds: float = 0.0,
    fever: bool | None = None,
    temperature: float | None = None,
    network: Folder = BAYESIAN,
    model: Folder | None = None,
    risk: float | None = None,
) -> FluSupport:
    """How likely it is that one person has flu, from what was observed of them. A screening aid, never a diagnosis.

    coughs, sneezes: the events that `model` gave for them, in the `seconds` for which it could read them.
    network: `bayesian`, a file of your own tables for it, or `three-node`, of which `risk` is the penalty.
    """
    evidence = Evidence(coughs, sneezes, seconds, microphone_coughs, microphone_seconds, fever, temperature)
    return flu_network(network, model, risk).support(evidence)


def flu_network(network: Folder, model: Folder | None, risk: float | None = None) -> FluNetwork | ThreeNode:
    measured = read_manifest(folder_of(model)).training.held_out
    named = str(network).strip().lower().replace("_", "-")
    if named == THREE_NODE:
        return ThreeNode(measured, risk)
    if risk is not None:
        raise InputError(f"risk: only the {THREE_NODE} network has this penalty")
    return FluNetwork(read_tables(None if named == BAYESIAN else Path(network)), measured)
