"""These options correct a source's pictures. `api.inputs.corrections_of` checks their values as they are typed."""

from typing import Annotated

import typer

_PANEL = "Corrections"

Rotate = Annotated[
    int | None,
    typer.Option(
        "--rotate", metavar="DEGREES", help="Turn the picture clockwise by 90, 180 or 270.", rich_help_panel=_PANEL
    ),
]
Aspect = Annotated[
    str | None,
    typer.Option(
        "--aspect", metavar="W:H", help="The upright picture's true shape, such as 16:9.", rich_help_panel=_PANEL
    ),
]
Fps = Annotated[
    str | None,
    typer.Option(
        "--fps", metavar="RATE", help="A recording's true frame rate, or that of skeletons.", rich_help_panel=_PANEL
    ),
]
Axes = Annotated[
    str | None,
    typer.Option(
        "--axes", metavar="xy|yx", help="The order of the coordinates in skeleton files.", rich_help_panel=_PANEL
    ),
]
Masks = Annotated[
    list[str] | None,
    typer.Option(
        "--mask",
        metavar="X1,Y1,X2,Y2",
        help="Ignore this box, or a polygon of 3 or more corners, in shares of the upright picture. May be repeated.",
        rich_help_panel=_PANEL,
    ),
]
