"""This module holds the command `wardsight advise`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from wardsight.cli.console import Device, Json, ModelFolder, parse_numbers, print_json, progress_bar
from wardsight.cli.corrections import Aspect, Fps, Masks, Rotate
from wardsight.cli.rows import StreamingTable

_STYLES = {"defer": "yellow", "prioritise": "bold red", "proceed": "green"}


def advise(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Pictures, clips or folders.")],
    model: ModelFolder = None,
    vocabulary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own activities, and how much each soils.")
    ] = None,
    door: Annotated[
        list[str] | None,
        typer.Option(metavar="X1,Y1,X2,Y2", help="A way out, in shares of the picture; the edges then are none."),
    ] = None,
    rotate: Rotate = None,
    aspect: Aspect = None,
    fps: Fps = None,
    masks: Masks = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Tell a disinfection robot to defer, proceed or prioritise. This is no safety interlock."""
    from wardsight.api.advise import advise

    rows = StreamingTable({"Advice": 10, "People": 6, "Activity": 32, "Source and reason": 0})
    doors = door or []
    with progress_bar() as show:
        advised = advise(
            paths, model=model, vocabulary=vocabulary, doors=[parse_numbers(each, "--door") for each in doors],
            rotate=rotate, aspect=aspect, fps=fps, masks=masks, device=device, progress=partial(show, "Looking"),
        )  # fmt: skip
        with closing(advised):
            for it in advised:
                if as_json:
                    print_json(it.to_json())
                else:
                    activity = f"{it.activity} {it.confidence:.0%}" if it.activity else ""
                    rows.add(it.advice, str(it.people), activity, f"{it.source}: {it.reason}", style=_STYLES[it.advice])
