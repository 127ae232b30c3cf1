"""Few frames have a position for a label, but most rule some out. So each example has the set that it allows.

The sets follow from each clip's label and kind. `urfall_positions.csv` is model-labelled, from contact sheets.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from falls.cached_views import CachedView, Picture
from wardsight.actions.falls.descents import UNTRACKED, drop
from wardsight.actions.falls.detector import cues_of
from wardsight.actions.falls.scanner import Candidate
from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.core.window import sightings
from wardsight.perception.position import CUES, Crop, body_cues, surroundings
from wardsight.training.clip_features import prominence

BY_KIND = {
    "sitting": "sitting", "lying": "floor", "standing": "upright", "walking": "upright", "jumping": "upright",
    "picking up": "upright crouching", "turning in bed": "lying", "getting into bed": "upright sitting lying",
    "push ups": "crouching", "lunges": "upright crouching", "wall pushups": "upright", "jumping jack": "upright",
}  # fmt: skip
"""The positions of a clip's main person. In the other kinds of clip they are upright, sit or crouch."""


@dataclass(frozen=True)
class Example:
    """This is one crop, with the cues of its body and the names of the positions that it may show."""

    picture: Picture
    cues: Floats
    allowed: str


def examples_in(view: CachedView) -> Iterator[Example]:
    """Yield the examples of one view: a few of its main person, and the crops by which its descents are judged."""
    clip, fallen = view.clip, landings(view)
    main = max(view.features.tracks, key=lambda number: prominence(view.features.tracks[number]), default=None)
    seen = [sightings(people)[main] for people in view.people if main in people.ids]
    count = 3 if clip.group in ("urfall", "lab", "beds") and not clip.fall else 1
    for sighting in [seen[place] for place in np.linspace(0, len(seen) - 1, count).astype(int)] if seen else []:
        if allowed := _allowed(view, sighting.tick):
            crop = surroundings(sighting.box, size := view.features.size)
            yield Example((sighting.tick, crop), body_cues(sighting.box, size, sighting), allowed)
    for candidate in fallen if clip.fall else sampled(view):
        descent = candidate.descent
        crop, cues = surroundings(descent.last.box, descent.size), cues_of(descent)
        if clip.fall:
            yield Example((descent.tick, crop), cues, "floor")
            if before := _allowed_before(view, candidate.before.tick, crop):
                yield Example((candidate.before.tick, crop), np.zeros(CUES), before)
        elif allowed := _allowed(view, descent.tick):
            sure = descent.person == main and not descent.lost
            yield Example((descent.tick, crop), cues, allowed if sure else f"{allowed} upright sitting nobody")


def sampled(view: CachedView, most: int = 4) -> list[Candidate]:
    """Return the view's candidates, or a few of them if it is a crowd's or a moving camera's."""
    candidates = view.candidates
    return candidates if view.clip.group == "urfall" else candidates[:: max(-(-len(candidates) // most), 1)]


def landings(view: CachedView) -> list[Candidate]:
    """Return the last two candidates that show the faller of a fall's clip on the floor."""
    clip, candidates = view.clip, view.candidates
    if not clip.fall or clip.group == "hmdb":  # a film often cuts away before the faller has landed
        return []
    earliest = clip.span[1] * FPS - 2 if clip.span else 0.6 * view.features.ticks if clip.group != "lab" else 0
    late = [each for each in candidates if each.descent.tick >= min(earliest, view.features.ticks - 1)]
    if clip.group == "beds":  # someone who is lost may have been lost in the bed
        return [each for each in late if not each.descent.lost][-2:]
    drops = [
        drop(np.array([seen.box for seen in each.descent.track]), each.descent.last.box).max()
        if each.descent.person != UNTRACKED
        else 0
        for each in late
    ]
    return [each for each, fell in zip(late, drops, strict=True) if fell > 0.7 * max(drops)][-2:]


def _allowed(view: CachedView, tick: int) -> str | None:
    """Return the positions that the main person can have at a tick, or None if any."""
    clip = view.clip
    if clip.fall:
        if tick > 2 or clip.group == "hmdb":
            return None
        return {"beds": "lying sitting", "lab": "upright"}.get(clip.group, "upright sitting")
    if clip.group == "urfall":
        spans = _urfall_spans().get(clip.file.stem, [])
        return next((allowed for start, end, allowed in spans if start <= tick / FPS <= end), None)
    return BY_KIND.get(clip.kind, "upright sitting crouching")


def _allowed_before(view: CachedView, tick: int, crop: Crop) -> str | None:
    clip = view.clip
    if tick > (clip.span[0] * FPS if clip.span else 0):
        return None
    if clip.group == "beds":
        return "lying sitting"
    people = next(people for people in view.people if people.tick == tick)
    elsewhere = len(people.ids) and not boxes.shared_area(people.xyxy, np.array(crop)).any()
    return "nobody" if elsewhere else "upright sitting nobody"


@cache
def _urfall_spans() -> dict[str, list[tuple[float, float, str]]]:
    spans: dict[str, list[tuple[float, float, str]]] = {}
    for row in csv.DictReader(Path(__file__).with_name("urfall_positions.csv").read_text().splitlines()):
        spans.setdefault(row["clip"], []).append((float(row["start"]), float(row["end"]), row["positions"]))
    return spans


def never_on_the_floor(view: CachedView) -> bool:
    """Return whether nobody in a clip is on the floor or near it at any time."""
    clip = view.clip
    spans = _urfall_spans().get(clip.file.stem, []) if clip.group == "urfall" else []
    lies_down = any(allowed in ("floor", "crouching") for *_, allowed in spans)
    return not (clip.fall or lies_down or clip.group == "hmdb" or clip.kind in ("lying", "push ups"))
