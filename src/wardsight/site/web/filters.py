"""This module holds what the routes of events and of alerts share: ids, the names in filters, and downloads."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, Field
from starlette.responses import StreamingResponse

from wardsight.core.errors import InputError, listed
from wardsight.core.labels import clean_label
from wardsight.site.site import Site
from wardsight.site.status import id_of
from wardsight.site.store.database import Db, knows_name

Number = Annotated[int, Path(ge=0, lt=2**63)]
"""An id in a path must fit SQLite's integers."""


class CsvOptions(BaseModel):
    """These options of a download go beside its filters."""

    bom: bool = Field(default=False, description="Start with a byte order mark, without which Excel garbles accents.")


def resolve_names[S: BaseModel](site: Site, db: Db, selection: S) -> S:
    """Return the selection with any camera, zone and label spelt as the store has them.

    An unknown name raises `InputError`, since a slip must not read as a quiet night. A name is known if the site has
    it, or if the store does: a removed camera may have left events but no alerts.
    """
    known_names = {
        "camera": [camera.name for camera in site.config.cameras],
        "zone": site.config.zones,
        "label": site.model.labels,
    }
    for column, known in known_names.items():
        typed = getattr(selection, column, None)
        if typed is None or knows_name(db, column, typed):
            continue
        matches = [name for name in known if typed == id_of(name) or clean_label(typed) == clean_label(name)]
        if not matches:
            raise InputError(f"{column}: there is no such {column}; the site has {listed(known)}")
        selection = selection.model_copy(update={column: matches[0]})
    return selection


def csv_download(name: str, lines: Iterator[str], options: CsvOptions) -> StreamingResponse:
    """Return the lines of a CSV file as a download."""
    lines = chain(["\N{BYTE ORDER MARK}"] if options.bom else [], lines)
    chunks = iter(lambda: "".join(islice(lines, 500)), "")
    return StreamingResponse(chunks, headers=download_headers(name), media_type="text/csv")


def download_headers(name: str) -> dict[str, str]:
    """Return the headers that make a browser save an answer under this name."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}
