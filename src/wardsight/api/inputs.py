"""The public calls share these ways to check their arguments and to work through their sources."""

import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import ValidationError

from wardsight.actions.model import Model
from wardsight.actions.model_folder import BUILTIN
from wardsight.core.errors import InputError
from wardsight.core.settings import first_problem
from wardsight.recipes import load_model
from wardsight.runtime.threads import FILES_AT_ONCE
from wardsight.sources.corrections import Corrections
from wardsight.sources.skeleton_files import Axes
from wardsight.sources.source import SOUND_SUFFIXES, Location, Source, find_sources

Folder = str | os.PathLike[str]
Locations = Location | Iterable[Location]
Mask = str | Sequence[float] | Sequence[Sequence[float]]
"""A mask is a box x1, y1, x2, y2 or a list of corners, in shares of the upright picture, or those numbers as text."""


def corrections_of(
    *,
    rotate: int | None = None,
    aspect: float | str | None = None,
    fps: float | str | None = None,
    masks: Iterable[Mask] | None = None,
) -> Corrections:
    """Check the corrections that a user gave, in Python or on the command line. A wrong one raises `InputError`."""
    if masks is not None and (isinstance(masks, str) or not isinstance(masks, Iterable)):
        raise InputError("masks: give a list of masks, such as [(0, 0, 0.5, 0.3)]")
    polygons = [_polygon_of(mask) for mask in (() if masks is None else masks)]
    try:
        return Corrections.model_validate({"rotate": rotate, "aspect": aspect, "fps": fps, "masks": polygons})
    except ValidationError as error:
        raise InputError(re.sub(r"^masks[.\d]*", "mask", first_problem(error, "no such correction"))) from None


def axes_of(given: str | None) -> Axes | None:
    """Check the order of a skeleton's coordinates, which may also be typed as `y,x`."""
    if given is None:
        return None
    if not (known := [axes for axes in get_args(Axes) if axes == re.sub(r"[\s,]", "", str(given).lower())]):
        raise InputError("axes: give xy or yx, the order of each point's coordinates")
    return known[0]


def _polygon_of(mask: Mask) -> list[list[float]]:
    """Return the corners of a mask, of which two stand for a box."""
    try:
        corners = np.array(mask.split(",") if isinstance(mask, str) else mask, float).reshape(-1, 2).tolist()
    except TypeError, ValueError:
        corners = []
    if len(corners) < 2:
        raise InputError("mask: give each as a box x1,y1,x2,y2, or as the x,y of three or more corners")
    if len(corners) > 2:
        return corners
    (x1, y1), (x2, y2) = corners
    return [[x1, y1], [x2, y1], [x2, y2], [x1, y2]]


def sources_of(
    locations: Locations,
    suffixes: frozenset[str],
    corrections: Corrections | None = None,
    sound: bool | None = False,
    axes: str | None = None,
) -> list[Source]:
    """Return each source once, with the corrections. A folder stands for its files with these suffixes.

    Each gets a name of its own, since two cameras may differ only in the query that names leave out.

    sound: as in `Source`. Unless it is False, a folder also stands for its files of sound alone.
    axes: as in `Source`.
    """
    if sound is not None and not isinstance(sound, bool):
        raise InputError("sound: give True or False")
    order = axes_of(axes)
    if sound is not False:
        suffixes |= SOUND_SUFFIXES
    listed = [locations] if isinstance(locations, str | int | os.PathLike) else locations
    sources, uses = [], Counter[str]()
    for source in dict.fromkeys(find_sources(listed, suffixes)):
        uses[source.name] += 1
        name = f"{source.name} ({uses[source.name]})" if uses[source.name] > 1 else source.name
        sources.append(replace(source, name=name, corrections=corrections or Corrections(), sound=sound, axes=order))
    if not sources:
        raise InputError("no source was given")
    return sources


def folder_of(model: Folder | None) -> Path:
    """Return a model's folder. None stands for the built-in model."""
    return BUILTIN if model is None else Path(model)


def model_in(folder: Folder | None) -> Model:
    """Load the model in a folder, or the built-in one."""
    return load_model(folder_of(folder))


def watcher_in(folder: Folder | None) -> Model:
    """Load a model that can watch, which is one that can also say that nothing is happening."""
    if not (model := model_in(folder)).knows_other:
        raise InputError(f"{folder}: this model would report an event all the time; add `other` to its training data")
    return model


def warm_up(model: Model, sound: bool = False) -> None:
    """Load every network now, with that for `sound` if it is asked for. Otherwise each loads when first needed."""
    listening = model.sound_detector.networks if sound and model.sound_detector else ()
    for network in (*model.picture_networks, *model.networks(), *listening):
        network.load()


def names_in(names: Sequence[str]) -> list[str]:
    """Return the names in a list, or in text with commas or semicolons between them."""
    return [name.strip() for name in (re.split("[,;]", names) if isinstance(names, str) else names) if name.strip()]


def each_in_order[T](
    work: Callable[[Source], T],
    sources: Sequence[Source],
    stop: threading.Event,
    progress: Callable[[int, int], None] | None,
    unreadable: Callable[[Source], T] | None = None,
) -> Iterator[T]:
    """Yield the result of `work` for each source in order, while working on several at a time.

    The errors of unreadable sources are raised together at the end.

    stop: this is set on leaving, so that work still in hand ends early.
    progress: called with the number of sources done, and of all.
    unreadable: gives the result to yield for a source that cannot be read.
    """
    errors, workers = [], ThreadPoolExecutor(FILES_AT_ONCE)
    try:
        for done, result in enumerate([workers.submit(work, source) for source in sources], 1):
            try:
                yield result.result()
            except InputError as error:
                errors.append(str(error))
                if unreadable:
                    yield unreadable(sources[done - 1])
            if progress:
                progress(done, len(sources))
    finally:
        stop.set()
        workers.shutdown(cancel_futures=True)
    raise_all(errors)


def raise_all(errors: list[str]) -> None:
    """Raise one `InputError` with a line for each message, if there are any."""
    if errors:
        raise InputError("\n".join(errors))


def check_writable(folder: Path, names: Sequence[str] = ()) -> None:
    """Refuse an output folder before the work, and not an hour into it. names: files that it must not hold yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot write there")
    if earlier := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder}: holds {earlier[0]} from an earlier run; name another folder")
