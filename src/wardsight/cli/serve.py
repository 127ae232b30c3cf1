"""This module holds the command `wardsight serve`."""

from pathlib import Path
from typing import Annotated

import typer

from wardsight.cli.console import Device, messages, plain
from wardsight.cli.stopping import stop_on_signal


def serve(
    site: Annotated[
        Path | None, typer.Argument(metavar="[SITE.toml]", help="The site's settings.", show_default="a sample site")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The dashboard's.", show_default="8470")] = None,
    device: Device = "cpu",
) -> None:
    """Run a site: many cameras, a store, alerts, a dashboard, MQTT and an HTTP API."""
    from wardsight.api.serve import serve
    from wardsight.site.config import SAMPLE_DATA

    def ready(address: str, password: str | None) -> None:
        if password:
            messages.print(plain(f"Sign in as admin with the password {password}", "bold"))
            again = "wardsight site user admin --role admin"
            if site is None:
                again += f" --data {SAMPLE_DATA}"
            messages.print(plain(f"It is shown only now. `{again}` makes a new one."))
        messages.print(plain(f"Dashboard: {address}"))

    with stop_on_signal() as stop:
        serve(site, port=port, device=device, stop=stop, ready=ready)
