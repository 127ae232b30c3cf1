"""`wardsight.classify` gives each clip, picture or track file one label."""

import logging
import threading
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wardsight.actions.decisions import label_of, ranked
from wardsight.actions.model import Model
from wardsight.api.inputs import (
    Folder,
    Locations,
    Mask,
    check_writable,
    corrections_of,
    each_in_order,
    model_in,
    names_in,
    sources_of,
)
from wardsight.core.errors import InputError
from wardsight.core.records import Senses
from wardsight.perception.picture import Picture
from wardsight.pipeline.classifying import classify_clip, classify_picture, pictures_of
from wardsight.recipes.siglip.model import in_words
from wardsight.reports.explanation_sheet import write_sheet
from wardsight.runtime.devices import running_on
from wardsight.sources.source import CLIP_SUFFIXES, PICTURE_SUFFIXES, Source

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Classification:
    """A classification is the one label of a file.

    label: a class, or `other`.
    confidence: the label's probability.
    scores: every class's probability, highest first.
    evidence: whether the label rests on what was seen, on what was heard, or on both.
    """

    source: str
    label: str
    confidence: float
    scores: dict[str, float]
    evidence: Senses = "sight"

    def to_json(self) -> dict[str, Any]:
        """Return the classification as `--json` prints it."""
        return dict(vars(self))


def classify(
    paths: Locations,
    *,
    model: Folder | None = None,
    labels: Sequence[str] | None = None,
    explain: Folder | None = None,
    rotate: int | None = None,
    aspect: float | str | None = None,
    fps: float | str | None = None,
    masks: Sequence[Mask] | None = None,
    axes: str | None = None,
    sound: bool = True,
    device: str = "cpu",
    progress: Callable[[int, int], None] | None = None,
) -> Generator[Classification]:
    """Yield one label for each clip, sound file, picture or track file, in order. A folder stands for its files.

    A file that cannot be read or judged does not stop the others: `InputError` is raised once they are done.

    labels: activities in words, in place of a trained model.
    explain: a folder for a sheet of each file: `flunet`'s attention maps, `classic`'s masks or `scenefusion`'s graph.
    rotate: the clockwise degrees that make the pictures upright.
    aspect: the true width over height of the upright pictures, as a number or as text such as "16:9".
    fps: the clips' true frame rate, which overrides their timestamps.
    masks: what to ignore. Each is a box x1, y1, x2, y2 or a list of corners, in shares of the upright picture.
    axes: `xy` or `yx`, the order of the coordinates in skeleton files. By default it is found from how people move.
    sound: False to leave the clips' sound unused.
    progress: called with the number of files done, and of all.
    """
    if labels is not None and model is not None:
        raise InputError("give either a model or labels in words, not both")
    corrections = corrections_of(rotate=rotate, aspect=aspect, fps=fps, masks=masks)
    sources = sources_of(paths, CLIP_SUFFIXES | PICTURE_SUFFIXES, corrections, None if sound is True else sound, axes)
    stop = threading.Event()
    trained = model_in(model) if labels is None else in_words(names_in(labels))
    if explain is not None:
        if type(trained).pictured is Model.pictured and type(trained).pictured_still is Model.pictured_still:
            raise InputError("--explain: this model has no pictures to show; flunet, classic and scenefusion models do")
        check_writable(Path(explain))

    def run(source: Source) -> Classification:
        if source.suffix in PICTURE_SUFFIXES:
            probabilities, notes = classify_picture(source.name, picture := Picture.at(source), trained)
            scores, evidence = trained.classes.by_name(probabilities), None
            shown = {} if explain is None else trained.pictured_still(picture)
        else:
            reading, notes = classify_clip(source, trained, stop)
            scores, evidence = reading.with_sound()
            shown = {} if explain is None else pictures_of(source, trained, reading)
        if shown:
            write_sheet(shown, Path(explain or ""), Path(source.name).stem)
        for note in notes:
            log.warning("%s: %s", source.name, note)
        label, scores = label_of(scores), ranked(dict.fromkeys(trained.labels, 0.0) | scores)
        return Classification(source.name, label, scores[label], scores, evidence[label] if evidence else "sight")

    with running_on(device):
        yield from each_in_order(run, sources, stop, progress)
