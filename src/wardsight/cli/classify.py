"""The `classify` command prints one label for each clip, picture or track file."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from wardsight.cli.console import Device, Json, ModelFolder, print_json, progress_bar
from wardsight.cli.corrections import Aspect, Axes, Fps, Masks, Rotate
from wardsight.cli.rows import StreamingTable


def classify(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Clips, sounds, pictures, tracks or folders.")],
    model: ModelFolder = None,
    labels: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Activities in words, which need no training.")
    ] = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write attention maps, masks or scene graphs, as pictures.")
    ] = None,
    sound: Annotated[bool, typer.Option("--sound/--no-sound", help="Listen for coughs and sneezes.")] = True,
    rotate: Rotate = None,
    aspect: Aspect = None,
    fps: Fps = None,
    masks: Masks = None,
    axes: Axes = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Give each clip or picture one label."""
    from wardsight.api.classify import classify
    from wardsight.api.inputs import names_in

    width = max([10, *map(len, names_in(labels or ""))])
    rows = StreamingTable({"Label": width, "Confidence": 10, "Evidence": 8, "Runner-up": 16, "Source": 0})
    with progress_bar() as show:
        labelled = classify(
            paths,
            model=model,
            labels=labels,
            explain=explain,
            rotate=rotate,
            aspect=aspect,
            fps=fps,
            masks=masks,
            axes=axes,
            sound=sound,
            device=device,
            progress=partial(show, "Classifying"),
        )
        with closing(labelled):
            for result in labelled:
                if as_json:
                    print_json(result.to_json())
                else:
                    second = next(
                        f"{name} {score:.0%}" for name, score in result.scores.items() if name != result.label
                    )
                    rows.add(result.label, f"{result.confidence:.0%}", result.evidence, second, result.source)
