"""This module holds the option `--threshold`, which `watch` and `evaluate` share."""

from typing import Annotated

import typer

Threshold = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[LABEL=]P",
        help="The confidence from which a bout is an event: 0.5, or for one label, cough=0.8. May be repeated. "
        "Only fall=P raises the fall's.",
    ),
]
