"""This search shows whether a picture is empty. Unlike the tracker, it needs no movement, and heeds faint signs.

The detector alone misses one in eight people who lie in a grey, noisy picture. So a room is empty only if SigLIP 2,
which fails in other places, also takes the whole picture and each part of it for an empty room.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels, l2_normalise
from wardsight.core.positions import Position
from wardsight.perception import position, siglip, things
from wardsight.perception.detector import SURE, Detections, detect

SOMEONE = (
    "a photo of a room with a person in it.",
    "a photo of a person lying on the floor.",
    "a photo of a person lying in a bed.",
    "a photo of a person sitting on a chair.",
    "a photo of a man who has fallen on the floor.",
    "a photo of a person's legs on the floor.",
)
NOBODY = (
    "a photo of an empty room with nobody in it.",
    "a photo of an empty bed.",
    "a photo of an empty chair.",
    "a photo of an empty floor.",
    "a photo of a wall and a door.",
    "a photo of furniture.",
    "a photo of a bag on the floor.",
    "a photo of a mattress on the floor.",
)


@dataclass(frozen=True)
class SearchSettings:
    """These numbers were chosen on the training rows of `benchmarks/clearance.py`.

    faint: the detector's score from which a box may be a person.
    turns: quarter turns of the picture. The detector knows upright people best, so these stand up someone who lies.
    tile, tile_lefts, tile_tops: the size of the parts that SigLIP reads, and their places, in shares of the picture.
    someone: the lead in cosine of `SOMEONE` over `NOBODY` from which a part is not empty. People whom the detector
        missed gave 0.026 or more, and 19 of 20 empty rooms less than 0.016.
    someone_above, lying_above: an upper part needs this lead, unless someone is this likely to lie in it.
    same_thing: the overlap from which a box is of a thing that is known already.
    max_boxes: how many of the surest boxes are looked at more closely, for their position and for being things.
    max_rounds: how often the things that were found are painted over, and the picture searched again.
    max_gain, grey, min_gamma: a dim picture is made up to this much brighter, and its median lifted towards `grey`.
    """

    faint: float = 0.25
    turns: tuple[int, ...] = (1, 3)
    tile: tuple[float, float] = (0.5, 0.6)
    tile_lefts: tuple[float, ...] = (0, 0.25, 0.5)
    tile_tops: tuple[float, ...] = (0.4, 0)
    someone: float = 0.016
    someone_above: float = 0.04
    lying_above: float = 0.15
    same_thing: float = 0.5
    max_boxes: int = 4
    max_rounds: int = 2
    max_gain: float = 6.0
    grey: float = 0.45
    min_gamma: float = 0.5


SETTINGS = SearchSettings()


@dataclass(frozen=True)
class SearchResult:
    """This is what a search of one picture found. Boxes are (n, 4), in shares of the picture.

    people: those who are surely there.
    suspects: what may be a person, or the part of the picture in which one seems to be.
    on_floor, in_bed: those of both that show someone on the floor, and someone lying on a bed or a sofa.
    """

    people: Floats
    suspects: Floats
    on_floor: Floats
    in_bed: Floats

    @property
    def empty(self) -> bool:
        """True only if every check found the picture empty."""
        return not (len(self.people) or len(self.suspects))


def load() -> None:
    """Load the network and the sentences that the search needs beyond the detector."""
    siglip.PICTURES.load()
    _someone_direction()
    things.sentences()


def search_for_people(picture: Pixels | Floats, known_things: Sequence[Floats] = ()) -> SearchResult:
    """Search a (height, width, 3) RGB picture, with values from 0 to 255. It stops at the first sign of someone.

    known_things: boxes, in shares of the picture, that have been shown not to be people.
    """
    pixels = _brightened(picture)
    size = np.tile(pixels.shape[1::-1], 2)
    known = np.reshape(known_things, (-1, 4)) * size
    found = _detect_any_way_up(pixels)
    for _ in range(SETTINGS.max_rounds):
        if not len(found.scores):
            break
        are_things = np.array([_is_thing(pixels, box, known) for box in found.xyxy[: SETTINGS.max_boxes]])
        if not are_things.all():  # nothing is painted over while anyone may be near it
            kept = np.delete(np.arange(len(found.scores)), np.flatnonzero(are_things))
            found = Detections(found.xyxy[kept], found.scores[kept])
            break
        pixels = _painted_over(pixels, found.xyxy[: SETTINGS.max_boxes])
        found = _detect_any_way_up(pixels)
    sure = found.scores >= SURE
    people, suspects = found.xyxy[sure] / size, found.xyxy[~sure] / size
    if not len(found.scores):
        part = next((part for part in _parts() if _part_shows_someone(pixels, part)), None)
        suspects = suspects if part is None else part[None]
    surest = np.vstack([people, suspects])[: SETTINGS.max_boxes]
    positions = np.array([_position_in(pixels, box * size, outlined=bool(len(found.scores))) for box in surest], str)
    return SearchResult(people, suspects, surest[positions == "floor"], surest[positions == "lying"])


def _detect_any_way_up(pixels: Pixels) -> Detections:
    found = _detect_turned(pixels, 0)
    for turns in SETTINGS.turns:
        if found.scores.max(initial=0) >= SURE:
            break
        # Turned furniture is often taken for a person, so SigLIP must agree.
        turned = _detect_turned(pixels, turns)
        if turned.scores.max(initial=0) > found.scores.max(initial=0):
            agreed = [_shows_someone(pixels, boxes.grown(box, 0.25)) for box in turned.xyxy]
            found = Detections(turned.xyxy[agreed], turned.scores[agreed]) if any(agreed) else found
    return found


def _is_thing(pixels: Pixels, box: Floats, known: Floats) -> bool:
    return bool((boxes.iou(box, known) > SETTINGS.same_thing).any()) or things.is_thing(pixels, box)


def _painted_over(pixels: Pixels, xyxy: Floats) -> Pixels:
    """Return the picture with these boxes filled in from around them, so that the rest of it can be searched."""
    mask = np.zeros(pixels.shape[:2], np.uint8)
    for box in boxes.grown(xyxy, 0.05):
        mask[boxes.crop_slices(box)] = 1
    return np.asarray(cv2.inpaint(pixels, mask, 3, cv2.INPAINT_TELEA))


def _position_in(pixels: Pixels, box: Floats, outlined: bool) -> Position:
    """Return the position of whoever is in a box.

    outlined: True if the box is that of a body. Otherwise it is a part of the picture, and is also read alone.
    """
    size, head = (pixels.shape[1], pixels.shape[0]), position.shipped_head()
    embedding = position.embed_crop(pixels, size, position.surroundings(box, size))
    if outlined:
        return position.position_of(np.exp(head(embedding, position.body_cues(box, size))))
    alone = siglip.embed_picture(pixels[boxes.crop_slices(box)])
    return position.position_of(np.exp(head(np.array([embedding, alone]))).mean(0))


def _brightened(picture: Pixels | Floats) -> Pixels:
    sample = picture[::4, ::4]
    gain = min(255 / max(np.percentile(sample, 99), 1), SETTINGS.max_gain)
    median = np.clip(np.median(sample) * gain / 255, 0.02, 0.98)
    gamma = np.clip(np.log(SETTINGS.grey) / np.log(median), SETTINGS.min_gamma, 1)
    levels = np.minimum(picture * np.float32(gain / 255), 1)
    return (levels ** np.float32(gamma) * 255 + 0.5).astype(np.uint8)


def _detect_turned(pixels: Pixels, turns: int) -> Detections:
    """Run the detector on the picture after these quarter turns. The boxes are in the picture as it was given."""
    turned = np.ascontiguousarray(np.rot90(pixels, turns))
    found, shape = detect(turned, SETTINGS.faint), turned.shape[:2]
    # Someone who lies often gets several boxes, one within another.
    distinct = ~np.tril(boxes.nested(found.xyxy[:, None], found.xyxy) > 0.75, -1).any(1)
    xyxy = found.xyxy[distinct]
    for _ in range(turns):
        xyxy = np.column_stack([shape[0] - xyxy[:, 3], xyxy[:, 0], shape[0] - xyxy[:, 1], xyxy[:, 2]])
        shape = shape[::-1]
    return Detections(xyxy, found.scores[distinct])


def _parts() -> list[Floats]:
    """Return the overlapping tiles, lowest first, and then the whole picture."""
    width, height = SETTINGS.tile
    tiles = [[x, y, x + width, y + height] for y, x in product(SETTINGS.tile_tops, SETTINGS.tile_lefts)]
    return list(np.array([*tiles, [0, 0, 1, 1]]))


def _shows_someone(pixels: Pixels, box: Floats) -> bool:
    part = pixels[boxes.crop_slices(box)]
    return bool(part.size and siglip.embed_picture(part) @ _someone_direction() >= SETTINGS.someone)


def _part_shows_someone(pixels: Pixels, part: Floats) -> bool:
    """Return whether one of `_parts` seems to hold someone.

    The backs of chairs pass for heads in an upper part. The detector finds those who sit or stand, so a faint sign
    there counts only if it looks like someone lying.
    """
    embedding = siglip.embed_picture(pixels[boxes.crop_slices(part * np.tile(pixels.shape[1::-1], 2))])
    lying = np.exp(position.shipped_head()(embedding))[[position.LYING, position.FLOOR]].sum()
    in_doubt = part[3] < 1 and lying < SETTINGS.lying_above
    return bool(embedding @ _someone_direction() >= (SETTINGS.someone_above if in_doubt else SETTINGS.someone))


@cache
def _someone_direction() -> Floats:
    return l2_normalise(siglip.embed_sentences(SOMEONE).mean(0)) - l2_normalise(siglip.embed_sentences(NOBODY).mean(0))
