"""These options say when and where recordings were made. `api.placing` checks their values as they are typed."""

from typing import Annotated

import typer

_PANEL = "Times and rooms"

Starts = Annotated[
    list[str] | None,
    typer.Option(
        "--start",
        metavar="[PATH=]TIME",
        help="A recording's start, as 2027-01-03T14:30:00. Or what to believe: name, metadata or local-metadata."
        " May be repeated.",
        show_default="from its name or metadata",
        rich_help_panel=_PANEL,
    ),
]
TimeZone = Annotated[
    str | None,
    typer.Option(
        "--timezone",
        metavar="ZONE",
        help="The zone of the recorder's clock, such as Europe/Berlin or +01:00.",
        show_default="this machine's",
        rich_help_panel=_PANEL,
    ),
]
Rooms = Annotated[
    list[str] | None,
    typer.Option(
        "--room",
        metavar="[PATH=]NAME",
        help="The room in the rates, for every source or for those in PATH. May be repeated.",
        show_default="each file's folder",
        rich_help_panel=_PANEL,
    ),
]
