"""These calls give one set of class probabilities for a whole clip or picture."""

import threading

from wardsight.actions.bouts import SHORTEST
from wardsight.actions.decisions import label_of
from wardsight.actions.model import Model
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.errors import InputError
from wardsight.core.frame import FAULTS, FPS
from wardsight.core.labels import FALL
from wardsight.perception.picture import Picture
from wardsight.pipeline.reading import Reading
from wardsight.pipeline.stream import PipelineSettings, observe_recording
from wardsight.sources.quality import fault_in
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

NOBODY = "nobody in it could be read"


def classify_clip(source: Source, model: Model, stop: threading.Event) -> tuple[Reading, list[str]]:
    """Return the reading of a recording, with any warnings. One that cannot be judged raises `InputError`."""
    reading = Reading(model.classes, observe_recording(source, model, PipelineSettings(), stop))
    summary = reading.summary
    if summary.error:
        raise InputError(summary.error)
    if not summary.frames and summary.seconds:  # it holds sound alone
        return reading, summary.warnings
    scores, evidence = reading.with_sound()
    heard = evidence[label_of(scores)] != "sight"
    if summary.frames < SHORTEST and not heard:
        raise InputError(f"{source.name}: the video is too short to judge")
    watched = summary.seconds - sum(seconds for _, seconds in summary.unwatched)
    if summary.unwatched and round(watched * FPS) < SHORTEST and not (heard or _stands_unwatched(reading, model)):
        raise InputError(f"{source.name}: the video cannot be judged ({'; '.join(summary.warnings)})")
    return reading, summary.warnings + ([] if reading.readable or summary.unwatched else [NOBODY])


def _stands_unwatched(reading: Reading, model: Model) -> bool:
    """Return whether a clip's label is given although none of its time was watched.

    A fall always is. So is any action from a model of whole pictures, which may have learnt from silhouettes on black.
    """
    label = model.classes.label(reading.probabilities())
    return label == FALL or (not model.finder.personal and label != model.classes.names[0])


def pictures_of(source: Source, model: Model, reading: Reading) -> dict[str, Pixels]:
    """Draw how the model came to its likeliest bout, or else what it saw midway. The video is read again."""
    if not reading.summary.frames:
        return {}
    person, tick, label = 1, reading.summary.frames // 2, 0
    if likeliest := reading.likeliest():
        bout, label = likeliest.bout, int(likeliest.probabilities.argmax())
        person, tick = likeliest.person, (bout.start + bout.stop) // 2
    return model.pictured(model.finder.start().follow(open_recording(source).frames()), person, tick, label)


def picture_probabilities(picture: Picture, model: Model) -> Floats:
    """Return a picture's class probabilities. One that cannot be judged shows no action, and so is scored as a miss."""
    probabilities = model.judge_picture(picture)
    return model.classes.nothing if probabilities is None else probabilities


def classify_picture(name: str, picture: Picture, model: Model) -> tuple[Floats, list[str]]:
    """Return a picture's class probabilities, with any warnings. One that cannot be judged raises `InputError`."""
    probabilities = model.judge_picture(picture)
    if probabilities is None and (fault := fault_in(picture.pixels)):
        raise InputError(f"{name}: it cannot be judged ({FAULTS[fault]})")
    return (model.classes.nothing, [NOBODY]) if probabilities is None else (probabilities, [])
