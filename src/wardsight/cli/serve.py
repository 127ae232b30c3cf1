"""This module holds the command `wardsight serve`."""

from pathlib import Path
from typing import Annotated

import typer

from wardsight.cli.console import Device, messages, plain, results
from wardsight.cli.stopping import stop_on_signal
from wardsight.core.errors import WardsightError, listed


def serve(
    site: Annotated[
        Path | None, typer.Argument(metavar="[SITE.toml]", help="The site's settings.", show_default="a sample site")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The dashboard's.", show_default="8470")] = None,
    device: Device = "cpu",
    check: Annotated[bool, typer.Option("--check", help="Test the settings and each camera, and exit.")] = False,
) -> None:
    """Run a site: many cameras, a store, alerts, a dashboard, MQTT and an HTTP API."""
    from wardsight.api.serve import serve
    from wardsight.site.setup.settings_file import SAMPLE_DATA

    if check:
        return _check(site)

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


def _check(site: Path | None) -> None:
    from wardsight.api.serve import check_site

    probes = check_site(site)
    results.print("The settings are valid.")
    for name, found in probes.items():
        results.print(plain(f"{name}: {found.text}", "" if found.works else "red"))
    if failed := [name for name, found in probes.items() if not found.works]:
        raise WardsightError(f"these cameras would not be watched: {listed(failed)}")
