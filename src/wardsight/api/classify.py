"""`wardsight.classify`."""

import logging
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wardsight.api.inputs import Folder, Locations, check_writable, model_in, raise_all, sources_of
from wardsight.datasets.samples import CLIP_SUFFIXES
from wardsight.errors import InputError
from wardsight.events.classifying import classify_clip, classify_picture, pictures_of
from wardsight.media.sources import PICTURE_SUFFIXES, Source
from wardsight.recognition.model import Model
from wardsight.reports.explained import write_sheet
from wardsight.runtime.threads import FILES_AT_ONCE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Classification:
    """label: a class, or `other`. confidence: its probability. scores: every class's, highest first."""

    source: str
    label: str
    confidence: float
    scores: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def classify(
    paths: Locations,
    *,
    model: Folder | None = None,
    explain: Folder | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Generator[Classification, None, None]:
    """Yield one label for each clip, picture or track file, in order. A folder stands for the files in it.

    A file that cannot be read does not stop the others: `InputError` is raised once they are done.
    explain: a folder for a sheet of each clip, with `flunet`'s attention maps or `classic`'s masks.
    progress: called with the number of files done, and of all.
    """
    sources, trained, stop = sources_of(paths, CLIP_SUFFIXES | PICTURE_SUFFIXES), model_in(model), threading.Event()
    if explain is not None:
        if type(trained).pictured is Model.pictured:
            raise InputError("--explain: this model has no pictures to show; flunet and classic models do")
        check_writable(Path(explain))

    def run(source: Source) -> Classification:
        if source.suffix in PICTURE_SUFFIXES:
            probabilities, notes = classify_picture(source, trained)
        else:
            reading, notes = classify_clip(source, trained, stop)
            probabilities = reading.probabilities()
            if explain is not None:
                write_sheet(pictures_of(source, trained, reading), Path(explain), Path(source.name).stem)
        for note in notes:
            log.warning("%s: %s", source.name, note)
        label, scores = trained.classes.label(probabilities), trained.classes.named(probabilities)
        return Classification(source.name, label, scores[label], scores)

    errors, workers = [], ThreadPoolExecutor(FILES_AT_ONCE)
    try:
        for done, result in enumerate([workers.submit(run, source) for source in sources], 1):
            try:
                yield result.result()
            except InputError as error:
                errors.append(str(error))
            if progress:
                progress(done, len(sources))
    finally:
        stop.set()
        workers.shutdown(cancel_futures=True)
    raise_all(errors)
