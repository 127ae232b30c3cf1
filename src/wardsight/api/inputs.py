"""What the public calls accept."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from wardsight.errors import InputError
from wardsight.media.sources import Location, Source, find_sources
from wardsight.recipes.folder import BUILTIN, load_model
from wardsight.recognition.model import Model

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
