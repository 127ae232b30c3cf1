"""One clip or picture and a model to one set of class probabilities."""

import threading

from wardsight.actions.bouts import SHORTEST
from wardsight.actions.model import Model
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.errors import InputError
from wardsight.perception.picture import Picture
from wardsight.pipeline.feeds import open_feed
from wardsight.pipeline.reading import Reading
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

NOBODY = "nobody in it could be read"


def classify_clip(source: Source, model: Model, stop: threading.Event) -> tuple[Reading, list[str]]:
    """With any warnings."""
    feed = open_feed(source, model, stop)
    if feed.live:
        raise InputError(f"{source.name}: a live source has no end; `watch` reads those")
    reading = Reading(model, next(feed.stretches()))
    if reading.frames < SHORTEST:
        raise InputError(f"{source.name}: the video is too short to judge")
    return reading, feed.notes + ([] if reading.readable else [NOBODY])


def pictures_of(source: Source, model: Model, reading: Reading) -> dict[str, Pixels]:
    """How the model came to its likeliest bout, or failing one, what it saw midway. The video is read again."""
    person, tick, label = 1, reading.frames // 2, 0
    if likeliest := reading.likeliest():
        bout, label = likeliest.bout, int(likeliest.probabilities.argmax())
        person, tick = likeliest.person, (bout.start + bout.stop) // 2
    return model.pictured(model.finder.start().follow(open_recording(source).frames()), person, tick, label)


def classify_picture(picture: Picture, model: Model) -> tuple[Floats, list[str]]:
    """With any warnings."""
    probabilities = model.judge_picture(picture)
    return (model.classes.nothing, [NOBODY]) if probabilities is None else (probabilities, [])
