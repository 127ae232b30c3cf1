"""This module tells whether an alert has arrived at each receiver, and if not why."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from wardsight.site.outputs.delivery import DeliveryWorker
from wardsight.site.store import deliveries
from wardsight.site.store.alerts import Alert
from wardsight.site.store.database import Database, utc_datetime
from wardsight.site.store.messages import Message, Priority


class Delivery(BaseModel):
    """A delivery tells what has become of an alert at one receiver.

    state: `arrived` once its service has accepted the alert. One that is `failing` is being tried again.
    time: when it arrived or was refused.
    """

    receiver: str
    state: Literal["arrived", "refused", "failing", "waiting"]
    time: datetime | None = None
    cause: str | None = None


def deliveries_of(alert: Alert, workers: Sequence[DeliveryWorker], database: Database) -> list[Delivery]:
    """Return a delivery for each receiver that has had an alert and, while that is open, for each that is yet to."""
    with database.reading() as db:
        receipts = deliveries.receipts(db, alert.id)
    found = [
        Delivery(receiver=key, state="refused" if refusal else "arrived", time=utc_datetime(time), cause=refusal)
        for key, (time, refusal) in receipts.items()
    ]
    to_all_told = Message(0, alert, Priority.ALERT, 0, alert.told)
    for worker in workers:
        if alert.is_open and worker.output.key not in receipts and worker.output.wants(to_all_told):
            cause = worker.cause
            found.append(Delivery(receiver=worker.output.key, state="failing" if cause else "waiting", cause=cause))
    return sorted(found, key=lambda delivery: delivery.receiver)
