"""A `siglip` model knows activities by their names, and may also have a head that has learnt from pictures."""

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
    """The model classifies SigLIP 2's vector of a picture.

    head: reads the vector and the words' log probabilities. If it has not learnt `other`, the words decide that.
    """

    def __init__(self, classes: Classes, words: ZeroShotClassifier, head: Linear | None = None) -> None:
        super().__init__(classes)
        self._words, self._head = words, head

    def features(self, picture: Picture) -> Floats:
        """Return SigLIP 2's vector of the picture."""
        return picture.read_by(READER)

    def judge_picture(self, picture: Picture) -> Floats:
        """Return the picture's (classes,) probabilities."""
        return self.judge_vectors(self.features(picture)[None])[0]

    def judge_vectors(self, vectors: Floats) -> Floats:
        """Return (pictures, classes) probabilities for (pictures, dimensions) vectors."""
        by_words = self._words(vectors)
        if not self._head:
            return np.exp(by_words)
        learned_classes = np.exp(self._head(np.hstack([vectors, by_words])))
        other = np.exp(by_words[:, :1])
        return (
            learned_classes
            if learned_classes.shape == by_words.shape
            else np.hstack([other, (1 - other) * learned_classes])
        )

    def parts(self) -> dict[str, Model]:
        """Return the untrained model of the labels' words, if this one is trained."""
        alone = ZeroShotClassifier(self._words.labels, self._words.background)
        return {"labels in words": SiglipModel(self.classes, alone)} if self._head else {}

    def networks(self) -> tuple[Network, ...]:
        """Return SigLIP 2's picture encoder."""
        return (siglip.PICTURES,)

    def tensors(self) -> Tensors:
        """Return the words' vectors and margin, and the head if there is one."""
        words = {name: np.asarray(values, np.float32) for name, values in vars(self._words).items()}
        return words | (self._head.tensors("head") if self._head else {})

    @staticmethod
    def load(classes: Classes, settings: object, tensors: Tensors) -> SiglipModel:
        """Rebuild a model from its tensors. Raises `KeyError` or `ValueError` if they do not fit the classes."""
        labels = tensors["labels"].reshape(len(classes) - 1, siglip.DIMENSIONS)
        words = ZeroShotClassifier(
            labels, tensors["background"].reshape(-1, siglip.DIMENSIONS), tensors["margin"].item()
        )
        outputs = len(classes) - (tensors["head.bias"].size < len(classes))
        return SiglipModel(classes, words, Linear.stored(tensors, "head", siglip.DIMENSIONS + len(classes), outputs))


def in_words(labels: Sequence[str]) -> SiglipModel:
    """Return an untrained model that classifies by the meaning of these labels alone."""
    if not (names := [name for name in dict.fromkeys(map(clean_label, labels)) if name != OTHER]):
        raise InputError('labels: name an activity or more, as in "mopping,eating"')
    classes = Classes([OTHER, *names])
    return SiglipModel(classes, ZeroShotClassifier.of(classes))
