"""A trained `scenefusion` model has three members, and a fuser for all three and for each pair."""

from itertools import combinations

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.actions.features.graph_drawing import draw_graph
from wardsight.actions.features.relations import graph_of
from wardsight.actions.model import Model
from wardsight.actions.picture_model import PictureModel
from wardsight.core.arrays import Floats, Ints, Pixels, Tensors, add_prefix, l2_normalise, strip_prefix
from wardsight.fusion.evidence import EvidenceFusion
from wardsight.perception.picture import Picture
from wardsight.recipes.scenefusion.members import GraphMember, PixelMember
from wardsight.recipes.scenefusion.settings import SceneFusionSettings
from wardsight.runtime.engine import Network

Subset = tuple[int, ...]
Members = tuple[GraphMember, PixelMember, PixelMember]

MEMBER_NAMES = ("graph", "swin", "convnext")
ALL_MEMBERS: Subset = (0, 1, 2)
FUSED_SUBSETS: tuple[Subset, ...] = (*combinations(ALL_MEMBERS, 2), ALL_MEMBERS)


class SceneFusionModel(PictureModel):
    """The model fuses its members' probabilities.

    learned_classes: the indices of the classes that the members know, which may leave out `other`.
    subset: the indices of the members that answer.
    """

    def __init__(
        self,
        classes: Classes,
        learned_classes: Ints,
        members: Members,
        fusers: dict[Subset, EvidenceFusion],
        subset: Subset = ALL_MEMBERS,
    ) -> None:
        super().__init__(classes)
        self._learned_classes = learned_classes
        self._members = members
        self._fusers = fusers
        self._subset = subset
        self.knows_other = 0 in learned_classes

    def judge_picture(self, picture: Picture) -> Floats:
        """Return the fused probabilities, or the one member's if the subset has only one."""
        profile = [self._members[place](picture) for place in self._subset]
        probabilities = np.zeros(len(self.classes))
        fuser = self._fusers.get(self._subset)
        probabilities[self._learned_classes] = (
            fuser.predict_proba(np.concatenate(profile)[None]) if fuser else profile[0]
        )
        return probabilities

    def features(self, picture: Picture) -> Floats:
        """Return both backbones' features, each scaled to unit length."""
        return np.concatenate([l2_normalise(member.encoder(picture)) for member in self._members[1:]])

    def parts(self) -> dict[str, Model]:
        """Return a model for each member alone, and for each pair."""
        subsets = [(place,) for place in ALL_MEMBERS] + list(FUSED_SUBSETS[:-1])
        return {
            _subset_name(t): SceneFusionModel(self.classes, self._learned_classes, self._members, self._fusers, t)
            for t in subsets
        }

    def pictured_still(self, picture: Picture) -> dict[str, Pixels]:
        """Return the picture with its scene graph drawn on it."""
        return {"Scene graph": draw_graph(graph_of(picture, capped=not self._members[0].as_written), picture.pixels)}

    def networks(self) -> tuple[Network, ...]:
        """Return the two backbones."""
        return tuple(member.encoder.network for member in self._members[1:])

    def tensors(self) -> Tensors:
        """Return the members' and the fusers' tensors, with the classes that they have learnt."""
        tensors: Tensors = {"learnt": self._learned_classes}
        for place, name in enumerate(MEMBER_NAMES):
            tensors |= add_prefix(name, self._members[place].tensors())
        for subset, fuser in self._fusers.items():
            tensors |= add_prefix(_subset_name(subset), fuser.tensors())
        return tensors

    @staticmethod
    def load(classes: Classes, settings: SceneFusionSettings, tensors: Tensors) -> SceneFusionModel:
        """Rebuild a model from its tensors. Raises `KeyError` or `ValueError` if they do not fit."""
        count = len(tensors["learnt"])
        if count not in (len(classes), len(classes) - 1):
            raise ValueError
        members = (
            GraphMember.load(count, strip_prefix(tensors, "graph"), settings.as_written),
            PixelMember.load(settings.swin, count, strip_prefix(tensors, "swin"), settings.as_written),
            PixelMember.load(settings.convnext, count, strip_prefix(tensors, "convnext"), settings.as_written),
        )
        fusers = {
            t: EvidenceFusion(belief=settings.belief).restored(strip_prefix(tensors, _subset_name(t)), len(t), count)
            for t in FUSED_SUBSETS
        }
        return SceneFusionModel(classes, np.arange(len(classes))[-count:], members, fusers)


def _subset_name(subset: Subset) -> str:
    return " + ".join(MEMBER_NAMES[place] for place in subset)
