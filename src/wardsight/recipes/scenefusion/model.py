"""A trained `scenefusion` model: its members, and a fuser for all three and for each pair."""

from itertools import combinations

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.actions.features.drawn import drawn
from wardsight.actions.features.relations import graph_of
from wardsight.actions.model import Model
from wardsight.actions.picture_model import PictureModel
from wardsight.core.arrays import Floats, Ints, Pixels, Tensors, part_of, under, unit
from wardsight.fusion.evidence import EvidenceFusion
from wardsight.perception.picture import Picture
from wardsight.recipes.scenefusion.members import GraphMember, PixelMember
from wardsight.recipes.scenefusion.settings import SceneFusionSettings
from wardsight.runtime.engine import Network

Team = tuple[int, ...]
Members = tuple[GraphMember, PixelMember, PixelMember]

NAMES = ("graph", "swin", "convnext")
EVERYONE: Team = (0, 1, 2)
TEAMS: tuple[Team, ...] = (*combinations(EVERYONE, 2), EVERYONE)


class SceneFusionModel(PictureModel):
    """learnt: the places of the classes that the members know. team: those members that answer."""

    def __init__(
        self,
        classes: Classes,
        learnt: Ints,
        members: Members,
        fusers: dict[Team, EvidenceFusion],
        team: Team = EVERYONE,
    ) -> None:
        super().__init__(classes)
        self._learnt, self._members, self._fusers, self._team = learnt, members, fusers, team
        self.knows_other = 0 in learnt

    def judge_picture(self, picture: Picture) -> Floats:
        profile, probabilities = [self._members[place](picture) for place in self._team], np.zeros(len(self.classes))
        fuser = self._fusers.get(self._team)
        probabilities[self._learnt] = fuser.predict_proba(np.concatenate(profile)[None]) if fuser else profile[0]
        return probabilities

    def features(self, picture: Picture) -> Floats:
        return np.concatenate([unit(member.encoder(picture)) for member in self._members[1:]])

    def parts(self) -> dict[str, Model]:
        teams = [(place,) for place in EVERYONE] + list(TEAMS[:-1])
        return {_named(t): SceneFusionModel(self.classes, self._learnt, self._members, self._fusers, t) for t in teams}

    def pictured_still(self, picture: Picture) -> dict[str, Pixels]:
        return {"Scene graph": drawn(graph_of(picture), picture.pixels)}

    def networks(self) -> tuple[Network, ...]:
        return tuple(member.encoder.network for member in self._members[1:])

    def tensors(self) -> Tensors:
        tensors: Tensors = {"learnt": self._learnt}
        for place, name in enumerate(NAMES):
            tensors |= under(name, self._members[place].tensors())
        for team, fuser in self._fusers.items():
            tensors |= under(_named(team), fuser.tensors())
        return tensors

    @staticmethod
    def load(classes: Classes, settings: SceneFusionSettings, tensors: Tensors) -> "SceneFusionModel":
        count = len(tensors["learnt"])
        if count not in (len(classes), len(classes) - 1):
            raise ValueError
        members = (
            GraphMember.load(count, part_of(tensors, "graph")),
            PixelMember.load(settings.swin, count, part_of(tensors, "swin")),
            PixelMember.load(settings.convnext, count, part_of(tensors, "convnext")),
        )
        fusers = {
            t: EvidenceFusion(belief=settings.belief).restored(part_of(tensors, _named(t)), len(t), count)
            for t in TEAMS
        }
        return SceneFusionModel(classes, np.arange(len(classes))[-count:], members, fusers)


def _named(team: Team) -> str:
    return " + ".join(NAMES[place] for place in team)
