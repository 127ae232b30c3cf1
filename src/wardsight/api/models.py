"""`wardsight.models`."""

from dataclasses import dataclass
from pathlib import Path

from wardsight.api.inputs import Folder, model_in, warm_up
from wardsight.perception import siglip
from wardsight.room.vocabulary import read_vocabulary
from wardsight.runtime.weights import PRETRAINED, Weights


@dataclass(frozen=True)
class Stored:
    """verified: every file is in `folder` and matches its checksum."""

    weights: Weights
    folder: Path
    verified: bool


def models(*, download: bool = True, model: Folder | None = None) -> list[Stored]:
    """List and verify the pretrained weights. With `download`, first fetch them, and convert those of everyday use."""
    if download:
        trained = model_in(model)
        for weights in PRETRAINED:
            weights.fetch()
        warm_up(trained)
        for network in (siglip.PICTURES, siglip.TEXT):
            network.prepare()
        read_vocabulary().activity_settings()  # its sentences, and the everyday sights, take half a minute to encode
    return [Stored(weights, weights.folder, not weights.missing()) for weights in PRETRAINED]
