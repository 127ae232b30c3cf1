"""This module writes events and alerts as CSV files."""

from collections.abc import Iterator
from itertools import chain

from wardsight.reports.tables import csv_lines
from wardsight.site.store.alerts import AlertSelection, all_alerts
from wardsight.site.store.database import Database
from wardsight.site.store.events import Selection, all_events

EVENT_COLUMNS = (
    "id", "source", "zone", "person", "label", "start_utc", "end_utc", "confidence", "review", "reviewed_label",
)  # fmt: skip
ALERT_COLUMNS = (
    "id", "kind", "camera", "zone", "text", "event", "raised", "repeats", "resolved", "acknowledged",
    "acknowledged_by", "answer_seconds", "outcome", "outcome_by", "note",
)  # fmt: skip


def events_csv(database: Database, selection: Selection) -> Iterator[str]:
    """Yield the lines of a CSV file of the selected events, the header first."""
    with database.reading() as db:
        records = (event.model_dump(mode="json") for event in all_events(db, selection))
        rows = ([*(record[name] for name in EVENT_COLUMNS), *record["box"], record["evidence"]] for record in records)
        yield from csv_lines(chain([[*EVENT_COLUMNS, "x1", "y1", "x2", "y2", "evidence"]], rows))


def alerts_csv(database: Database, selection: AlertSelection) -> Iterator[str]:
    """Yield the lines of a CSV file of the selected alerts, the header first."""
    with database.reading() as db:
        records = (alert.model_dump(mode="json") for alert in all_alerts(db, selection))
        rows = ([*(record[name] for name in ALERT_COLUMNS), "; ".join(record["told"])] for record in records)
        yield from csv_lines(chain([[*ALERT_COLUMNS, "told"]], rows))
