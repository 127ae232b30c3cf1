"""Records as a month of recordings gives them, made up, and the output folder that they lead to."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from wardsight import Event, Summary, Visit
from wardsight.api.flu import flu_network
from wardsight.reports.output_folder import OutputFolder
from wardsight.reports.screening import RunScreening
from wardsight.reports.watch_report import WatchReport
from wardsight.sources.placement import Placement
from wardsight.sources.source import Source

BERLIN = ZoneInfo("Europe/Berlin")
FIRST = datetime(2026, 3, 1, tzinfo=UTC)


def event(source, start, person=1, label="cough", evidence="sight"):
    return Event(source, person, label, start, start + 2, 0.9, {}, (0, 0, 1, 1), evidence=evidence)


def summary(source, start, seconds):
    return Summary(source, seconds, frames=10 * seconds, started=FIRST + timedelta(seconds=start))


def month(name, factor=1, fit=0, listening_from=99, seed=0):
    """A file of eight hours a day, with a new person every ten minutes. factor: on the last two days' coughs."""
    rng = np.random.default_rng(seed)
    for day in (day for day in range(31) if day not in (11, 12)):
        source, share = f"{name}/{day}", 0.1 * (factor if day > 28 else 1)
        for person in range(48):
            yield Visit(source, person, 600 * person, 600 * (person + 1), listened=600 * (day >= listening_from))
            coughs = fit if fit and (day, person) == (30, 0) else int(rng.random() < share)
            yield from (event(source, 600 * person + 5 * cough, person) for cough in range(coughs))
        yield summary(source, (24 * day + 8) * 3600, 8 * 3600)


def write_outputs(folder, records):
    rooms = {record.source: record.source.rpartition("/")[0] or "ward" for record in records}
    sources = {name: Source(name, "stream", name, placement=Placement(room, room)) for name, room in rooms.items()}
    report = WatchReport(["other", "cough", "sneeze", "fall"], RunScreening(flu_network("bayesian", None)))
    with closing(OutputFolder(folder, list(sources.values()), report, "", BERLIN)) as outputs:
        for record in records:
            outputs.add(sources[record.source], record)
