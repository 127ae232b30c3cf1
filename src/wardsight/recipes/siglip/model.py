"""A model of activities in words, with or without a head that has learnt from pictures."""

from collections.abc import Sequence

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.actions.model import Linear, Model
from wardsight.actions.picture_model import PictureModel
from wardsight.actions.zero_shot import READER, ZeroShotClassifier
from wardsight.core.arrays import Floats, Tensors
from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER, clean_label
from wardsight.perception import siglip
from wardsight.perception.picture import Picture
from wardsight.runtime.engine import Network


class SiglipModel(PictureModel):
    """head: from a picture's vector and what the words say of it. If it has not learnt `other`, they decide that."""

    def __init__(self, classes: Classes, words: ZeroShotClassifier, head: Linear | None = None) -> None:
        super().__init__(classes)
        self._words, self._head = words, head

    def features(self, picture: Picture) -> Floats:
        return picture.read_by(READER)

    def judge_picture(self, picture: Picture) -> Floats:
        return self.judge_vectors(self.features(picture)[None])[0]

    def judge_vectors(self, vectors: Floats) -> Floats:
        said = self._words(vectors)
        if not self._head:
            return np.exp(said)
        learned_classes, other = np.exp(self._head(np.hstack([vectors, said]))), np.exp(said[:, :1])
        return (
            learned_classes
            if learned_classes.shape == said.shape
            else np.hstack([other, (1 - other) * learned_classes])
        )

    def parts(self) -> dict[str, Model]:
        alone = ZeroShotClassifier(self._words.labels, self._words.background)
        return {"labels in words": SiglipModel(self.classes, alone)} if self._head else {}

    def networks(self) -> tuple[Network, ...]:
        return (siglip.PICTURES,)

    def tensors(self) -> Tensors:
        words = {name: np.asarray(values, np.float32) for name, values in vars(self._words).items()}
        return words | (self._head.tensors("head") if self._head else {})

    @staticmethod
    def load(classes: Classes, settings: object, tensors: Tensors) -> "SiglipModel":
        labels = tensors["labels"].reshape(len(classes) - 1, siglip.DIMENSIONS)
        words = ZeroShotClassifier(
            labels, tensors["background"].reshape(-1, siglip.DIMENSIONS), tensors["margin"].item()
        )
        outputs = len(classes) - (tensors["head.bias"].size < len(classes))
        return SiglipModel(classes, words, Linear.stored(tensors, "head", siglip.DIMENSIONS + len(classes), outputs))


def in_words(labels: Sequence[str]) -> SiglipModel:
    if not (names := [name for name in dict.fromkeys(map(clean_label, labels)) if name != OTHER]):
        raise InputError('labels: name an activity or more, as in "mopping,eating"')
    classes = Classes([OTHER, *names])
    return SiglipModel(classes, ZeroShotClassifier.of(classes))
