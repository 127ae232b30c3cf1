"""What the public calls accept."""

import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from wardsight.actions.model import Model
from wardsight.actions.model_folder import BUILTIN
from wardsight.core.errors import InputError
from wardsight.recipes import load_model
from wardsight.runtime.threads import FILES_AT_ONCE
from wardsight.sources.source import Location, Source, find_sources

T = TypeVar("T")

Folder = str | os.PathLike[str]
Locations = Location | Iterable[Location]


def sources_of(locations: Locations, suffixes: frozenset[str]) -> list[Source]:
    """Each source once, under a name of its own: two cameras may differ only in the query that names leave out."""
    listed = [locations] if isinstance(locations, str | int | os.PathLike) else locations
    sources, uses = [], Counter[str]()
    for source in dict.fromkeys(find_sources(listed, suffixes)):
        uses[source.name] += 1
        sources.append(
            replace(source, name=f"{source.name} ({uses[source.name]})") if uses[source.name] > 1 else source
        )
    if not sources:
        raise InputError("no source was given")
    return sources


def folder_of(model: Folder | None) -> Path:
    return BUILTIN if model is None else Path(model)


def model_in(folder: Folder | None) -> Model:
    return load_model(folder_of(folder))


def watcher_in(folder: Folder | None) -> Model:
    if not (model := model_in(folder)).knows_other:
        raise InputError(f"{folder}: this model would report an event all the time; train it with `other` pictures too")
    return model


def warm_up(model: Model) -> None:
    """Load every network now. Otherwise each loads when first needed."""
    for network in (*model.picture_networks, *model.networks()):
        network.load()


def names_in(names: Sequence[str]) -> list[str]:
    """From a list, or from text with commas or semicolons between them."""
    return [name.strip() for name in (re.split("[,;]", names) if isinstance(names, str) else names) if name.strip()]


def each_in_order(
    work: Callable[[Source], T],
    sources: Sequence[Source],
    stop: threading.Event,
    progress: Callable[[int, int], None] | None,
    unreadable: Callable[[Source], T] | None = None,
) -> Iterator[T]:
    """Work on several at a time. The errors of bad ones are raised together at the end. `stop` is set on leaving."""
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
    if errors:
        raise InputError("\n".join(errors))


def check_writable(folder: Path, names: Sequence[str] = ()) -> None:
    """Now, and not after an hour's work. names: files that it must not hold yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot write there")
    if earlier := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder}: holds {earlier[0]} from an earlier run; name another folder")
