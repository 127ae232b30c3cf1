"""This module renders a report from its template, as one file with no script and no outside asset."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from wardsight.core.files import atomic_write
from wardsight.core.frame import clock
from wardsight.reports.number_format import between, decimal, percent
from wardsight.reports.stick_figures import animation

NAME = "report.html"


def write_page(folder: Path, template: str, **values: Any) -> None:
    """Render the named template with these values, and write it to the folder as `report.html`."""
    templates = Environment(
        loader=PackageLoader("wardsight.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters |= {each.__name__: each for each in (clock, percent, decimal, between, animation)}
    page = templates.get_template(template).render(written=datetime.now(UTC), **values)
    with atomic_write(folder / NAME) as path:
        path.write_text(page, encoding="utf-8", errors="replace")
