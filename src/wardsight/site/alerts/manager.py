"""The alert manager raises and resolves the alerts that tell of a condition, and repeats unanswered ones."""

import math
import time
from collections.abc import Sequence

from wardsight.core.frame import clock
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.config import SiteConfig
from wardsight.site.health import WATCHED
from wardsight.site.store import alerts
from wardsight.site.store.alerts import Cause
from wardsight.site.store.database import Db
from wardsight.site.store.writer import StoreWriter
from wardsight.site.trends import zone_trend

TREND_EVERY = 300.0
"""Seconds between tests of each zone's trend."""


class AlertManager:
    """This compares the conditions that hold now with the alerts that stand in the store."""

    def __init__(self, config: SiteConfig, workers: Sequence[CameraWorker], writer: StoreWriter) -> None:
        self._config, self._workers, self._writer = config, workers, writer
        self._rising: dict[Cause, str] = {}
        self._trend_due = 0.0
        self._alerted_offline: dict[str, float] = {}  # when each camera was last found unwatched, with an alert

    def check(self) -> None:
        """Queue one comparison, unless the store is still busy with earlier changes."""
        if time.monotonic() >= self._trend_due:
            self._trend_due, self._rising = time.monotonic() + TREND_EVERY, self._rising_trends()
        if self._writer.idle:
            self._writer.put(self._reconcile)

    def _reconcile(self, db: Db) -> None:
        holding, standing = dict(self._rising), alerts.active_conditions(db)
        if fault := self._writer.fault:
            holding[Cause("storage")] = "The store could not be written" if self._writer.failure else fault
        for worker in self._workers:
            name = worker.camera.name
            if text := self._offline_text(worker, Cause("offline", name) in standing):
                holding[Cause("offline", name)] = text
            for zone in worker.zones_with_someone_down(self._config.alerts.floor_seconds):
                holding[Cause("floor", name, zone)] = f"Someone is on the floor in {zone}"
        for cause in holding.keys() - standing.keys():
            alerts.raise_alert(db, cause, holding[cause])
        for cause in standing.keys() - holding.keys():
            alerts.resolve(db, standing[cause])
        alerts.repeat_unanswered(db, self._config.alerts.repeat_seconds)

    def _offline_text(self, worker: CameraWorker, standing: bool) -> str | None:
        """Return the text of the camera's `offline` alert, if it should have one. standing: it has one now."""
        name, health, limit = worker.camera.name, worker.health, self._config.alerts.offline_seconds
        if (state := health.state) not in WATCHED:
            if not standing and health.unwatched_seconds < limit:
                return None
            self._alerted_offline[name] = time.monotonic()
            return f"{name} is not being watched: it is {state}" + (f" ({cause})" if (cause := health.cause) else "")
        # A machine that was suspended or stalled could raise nothing at the time, so it tells of that afterwards.
        outage = health.recent_outage
        if outage and outage.seconds >= limit and self._alerted_offline.get(name, -math.inf) < outage.began:
            return f"{name} was not watched for {clock(outage.seconds)}: this machine may have been suspended"
        return None

    def _rising_trends(self) -> dict[Cause, str]:
        with self._writer.database.reading() as db:
            rising = [zone for zone in self._config.zones if zone_trend(db, zone).trend.state == "rising"]
        return {Cause("trend", None, zone): f"Coughs and sneezes are rising in {zone}" for zone in rising}
