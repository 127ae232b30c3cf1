"""One clip or picture and a model to one set of class probabilities."""

import threading

import numpy as np

from wardsight.arrays import Floats
from wardsight.errors import InputError
from wardsight.events.feeds import open_feed
from wardsight.events.recogniser import Recogniser
from wardsight.features.appearance import embed
from wardsight.media.pictures import read_picture
from wardsight.media.sources import Source
from wardsight.people.tracker import Tracker
from wardsight.recipes.model import Model, of_clip
from wardsight.windows.bouts import SHORTEST
from wardsight.windows.crops import upper_body
from wardsight.windows.window import Window, sightings

NOBODY = "nobody in it could be read"


def classify_clip(source: Source, model: Model, stop: threading.Event) -> tuple[Floats, list[str]]:
    """The probabilities, and any warnings."""
    feed, recogniser = open_feed(source, stop), Recogniser(model)
    if feed.live:
        raise InputError(f"{source.name}: a live source has no end; `watch` reads those")
    judged, frames, readable = [], 0, False
    for frame, people in next(feed.stretches()):
        frames, readable = frames + 1, readable or bool(people.readable.any())
        judged += [(verdict.bout, verdict.probabilities) for verdict in recogniser.add(frame, people)]
    judged += [(verdict.bout, verdict.probabilities) for verdict in recogniser.finish()]
    if frames < SHORTEST:
        raise InputError(f"{source.name}: the video is too short to judge")
    return of_clip(judged, recogniser.liveliest), feed.notes + ([] if readable else [NOBODY])


def classify_picture(source: Source, model: Model) -> tuple[Floats, list[str]]:
    """The probabilities for the nearest person with a pose, and any warnings."""
    [(frame, people)] = Tracker().follow([read_picture(source)])
    if not people.readable.any():
        return np.eye(len(model.classes))[0], [NOBODY]
    seen = max(sightings(people).values(), key=lambda seen: seen.metre)
    return model.judge_still(Window.of([seen]), lambda: embed([upper_body(frame, seen)])), []
