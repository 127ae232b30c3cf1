"""What start times and rates add to a run over an archive of hourly files: `rates.py DAYS...`.

Start times are read from links to one real video. The records are made up: three rooms, with 60 visits and 10 coughs
an hour in each.
"""

import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from common import DATA

from wardsight import Event, Summary, Visit
from wardsight.api.flu import flu_network
from wardsight.api.inputs import model_in, sources_of
from wardsight.api.placing import placed
from wardsight.reports.output_folder import OutputFolder
from wardsight.reports.screening import RunScreening
from wardsight.reports.watch_report import WatchReport
from wardsight.sources.source import CLIP_SUFFIXES


def records(source):
    for person in range(60):
        yield Visit(source.name, person, 60 * person, 60 * person + 50)
        if person % 6 == 0:
            yield Event(source.name, person, "cough", 60 * person + 5, 60 * person + 7, 0.9, {}, (0, 0, 1, 1))
    yield Summary(source.name, 3600, frames=36000, started=source.placement.start)


def measure(days, folder):
    for room in ("bay", "hall", "lounge"):
        (folder / room).mkdir()
        for hour in range(24 * days):
            start = datetime(2026, 1, 1) + timedelta(hours=hour)
            (folder / room / f"ch01_{start:%Y%m%d%H%M%S}.mp4").symlink_to(DATA / "awkward/same/clean.mp4")
    report = WatchReport(model_in(None).labels, RunScreening(flu_network("bayesian", None)))
    began = time.process_time()
    sources = placed(sources_of(folder, CLIP_SUFFIXES), UTC, None, None, for_rates=True)
    starts = time.process_time() - began
    with closing(OutputFolder(folder / "out", sources, report, "", UTC)) as outputs:
        for source in sources:
            for record in records(source):
                outputs.add(source, record)
        began = time.process_time()
    sizes = {name: f"{(folder / 'out' / name).stat().st_size / 1e6:.1f} MB" for name in ("rates.csv", "report.html")}
    closed = time.process_time() - began
    print(f"{len(sources)} files: start times {starts:.1f} s; rates and report {closed:.1f} s; {sizes}")


if __name__ == "__main__":
    for days in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(int(days), Path(scratch))
