"""This module holds the command `wardsight label`."""

from pathlib import Path
from typing import Annotated

import typer

from wardsight.cli.console import Device, ModelFolder, messages, plain
from wardsight.cli.stopping import stop_on_signal
from wardsight.cli.thresholds import Threshold


def label(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Videos or track files, at any depth.")],
    labels: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The labels for the keys 1 to 0.", show_default="the model's")
    ] = None,
    model: ModelFolder = None,
    threshold: Threshold = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's.", show_default="any that is free")] = 0,
    device: Device = "cpu",
) -> None:
    """Label a folder's clips in the browser, starting from the model's events. It saves to labels.csv there."""
    from wardsight.api.label import label

    def ready(address: str) -> None:
        messages.print(plain(f"Open {address}", "bold"))
        messages.print("Each change is saved at once. Ctrl-C ends it.")

    with stop_on_signal() as stop:
        label(
            folder, labels=labels, model=model, threshold=threshold or (), port=port, device=device, stop=stop,
            ready=ready,
        )  # fmt: skip
