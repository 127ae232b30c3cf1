"""This module tells a thing that the detector takes for a person, such as a backpack or a poster, from a person.

Looking unlike a person is not enough, since someone under a blanket does. The picture must show what the thing is.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.perception import siglip
from wardsight.perception.detector import DETECTOR
from wardsight.perception.position import (
    FLOOR,
    LYING,
    POSTER,
    UPRIGHT,
    body_cues,
    embed_crop,
    shipped_head,
    surroundings,
)

BELONGINGS = (
    "a backpack", "a backpack under a desk", "a bag", "a suitcase", "a coat hanging on a hook",
    "a jacket hanging on an empty chair", "clothes hanging on a door", "a teddy bear",
)  # fmt: skip
PEOPLE = (
    "a person", "a person standing in a room", "a person sitting on a chair", "a person lying on the floor",
    "a person asleep in bed", "a person under a blanket", "a person's legs", "a person crouching",
    "a person seen from behind", "a person wearing a coat", "a person with a backpack",
)  # fmt: skip
BAGS = ("backpack", "handbag", "suitcase")
"""These are among the detector's own classes."""


@dataclass(frozen=True)
class ThingSettings:
    """These numbers lie beyond what any person gave in the training clips, those at night and half hidden included.

    lead: the lead in cosine of `BELONGINGS` over `PEOPLE` that makes a thing. Of 2,100 people, none gave over 0.018.
    lead_of_bag, bag_score, bag_overlap: a smaller lead does if the detector also finds a bag in the same place. It
        does that for some people on the floor, but their leads were under -0.07.
    poster: the probability from which a figure is a poster.
    poster_down: it is never one if it is at least this likely that someone lies there.
    upright: the probability, with that of a poster, from which a motionless figure is on its feet.
    """

    lead: float = 0.03
    lead_of_bag: float = -0.04
    bag_score: float = 0.3
    bag_overlap: float = 0.4
    poster: float = 0.8
    poster_down: float = 0.03
    upright: float = 0.9


SETTINGS = ThingSettings()


def is_thing(pixels: Pixels, box: Floats, motionless: bool = False) -> bool:
    """Return whether a box, in the pixels of an RGB picture, surely shows a bag, clothes or a picture of someone.

    motionless: True if it has not stirred for minutes. Nobody stands so still, though a sleeper may sit or lie so.
    """
    size = pixels.shape[1], pixels.shape[0]
    embedding = embed_crop(pixels, size, surroundings(box, size))
    positions = np.exp(shipped_head()(embedding, body_cues(box, size)))
    if positions[POSTER] >= SETTINGS.poster and positions[LYING] + positions[FLOOR] < SETTINGS.poster_down:
        return True
    if motionless and positions[UPRIGHT] + positions[POSTER] >= SETTINGS.upright:
        return True
    belongings, people = sentences()
    lead = (belongings @ embedding).max() - (people @ embedding).max()
    return bool(lead >= SETTINGS.lead or (lead >= SETTINGS.lead_of_bag and _is_bag(pixels, box)))


@cache
def sentences() -> tuple[Floats, Floats]:
    """Return the embeddings of `BELONGINGS` and of `PEOPLE`."""
    belongings, people = ([f"a photo of {text}." for text in texts] for texts in (BELONGINGS, PEOPLE))
    return siglip.embed_sentences(belongings), siglip.embed_sentences(people)


def _is_bag(pixels: Pixels, box: Floats) -> bool:
    found, names = DETECTOR.detect_things(pixels, SETTINGS.bag_score)
    return bool((boxes.iou(box, found.xyxy[np.isin(names, BAGS)]) >= SETTINGS.bag_overlap).any())
