"""`wardsight.models` prepares and verifies the pretrained weights and the networks that are made from them."""

import logging
from dataclasses import dataclass
from pathlib import Path

from wardsight.api.inputs import Folder, model_in, warm_up
from wardsight.perception import siglip
from wardsight.room.vocabulary import read_vocabulary
from wardsight.runtime.cache import remove_if_damaged
from wardsight.runtime.engine import damaged_networks
from wardsight.runtime.weights import PRETRAINED, Weights

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stored:
    """This record gives the state of one set of weights in the cache.

    verified: True if every needed file is in `folder` and matches its checksum, and no network made from the same
        source is damaged.
    """

    weights: Weights
    folder: Path
    verified: bool


def models(*, download: bool = True, model: Folder | None = None) -> list[Stored]:
    """List and verify the pretrained weights. With `download`, first fetch them, and convert those of everyday use."""
    if download:
        trained = model_in(model)
        for weights in PRETRAINED:
            weights.fetch()
        for folder in damaged_networks():
            log.warning("%s is damaged, so it is being removed", folder)
            remove_if_damaged(folder)
        warm_up(trained, sound=True)
        for network in (siglip.PICTURES, siglip.TEXT):
            network.prepare()
        read_vocabulary().activity_settings()  # its sentences, and the everyday sights, take half a minute to encode
    damaged = [folder.name for folder in damaged_networks()]

    def verified(weights: Weights) -> bool:
        return not weights.missing() and not any(name.startswith(weights.tag) for name in damaged)

    return [Stored(weights, weights.folder, verified(weights)) for weights in PRETRAINED]
