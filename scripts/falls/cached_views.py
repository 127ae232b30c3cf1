"""A cached view holds what the fall detector reads of a clip, so that training need not decode the clip again."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from falls.clips import Clip
from wardsight.actions.falls.scanner import Candidate, CandidateScanner
from wardsight.actions.falls.untracked import SETTINGS, miniature_of
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception import siglip
from wardsight.perception.position import Crop, embed_crop
from wardsight.runtime import array_cache
from wardsight.training.clip_features import ClipFeatures

Picture = tuple[int, Crop]
"""This names a crop of the frame at a tick."""


class _Miniature:
    """This stands in for a frame's picture where only its grey copy is read."""

    def __init__(self, grey: Pixels) -> None:
        self._grey, self.shape = grey, grey.shape

    def grey(self) -> Pixels:
        return self._grey

    def pixels(self) -> Pixels:
        return np.dstack([self._grey] * 3)


class CachedView:
    """This is one clip in one view, with its tracks, miniatures and embeddings."""

    def __init__(self, clip: Clip, name: str, features: ClipFeatures) -> None:
        self.clip, self.name, self.features = clip, name, features
        self.people = features.people()
        self._key = f"{features.key}.{siglip.PICTURES.name}"
        self._embeddings = array_cache.recall(self._key) or {}

    @cached_property
    def steps(self) -> list[tuple[Frame, People]]:
        """These are its frames with their people. The frames hold only miniatures, which `embed_frame` makes up for."""
        key = f"{self.features.key}.miniatures-{SETTINGS.cells[0]}"
        if (miniatures := array_cache.recall(key)) is None:
            miniatures = {"all": np.array([miniature_of(frame.grey) for frame, _ in self.features.steps()])}
            array_cache.keep(key, miniatures)
        pairs = zip(miniatures["all"], self.people, strict=True)
        return [(Frame(_Miniature(grey), people.tick, people.number, people.size), people) for grey, people in pairs]

    @cached_property
    def candidates(self) -> list[Candidate]:
        """These are its candidates for a fall."""
        scanner = CandidateScanner()
        return [candidate for step in self.steps for candidate in scanner.add(*step)] + scanner.finish()

    def embed_frame(self, frame: Frame, crop: Crop) -> Floats:
        """Return the embedding of a crop of one of its `steps`."""
        return self.embedding((frame.tick, crop))

    def embed(self, pictures: Iterable[Picture]) -> None:
        """Embed those of these pictures that the cache lacks, in one pass over the clip."""
        missing = {picture for picture in pictures if _key_of(picture) not in self._embeddings}
        if not missing:
            return
        for frame, _ in self.features.steps():
            for picture in [picture for picture in missing if picture[0] == frame.tick]:
                self._embeddings[_key_of(picture)] = embed_crop(frame.pixels, frame.size, picture[1]).astype(np.float16)
                missing.remove(picture)
            if not missing:
                break
        array_cache.keep(self._key, self._embeddings)

    def embedding(self, picture: Picture) -> Floats:
        """Return one picture's embedding."""
        self.embed([picture])
        return self._embeddings[_key_of(picture)].astype(np.float32)


def _key_of(picture: Picture) -> str:
    tick, crop = picture
    return "-".join(map(str, (tick, *crop)))
