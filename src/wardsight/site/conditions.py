"""This module finds the conditions that call for an alert: someone on the floor, a camera unwatched, a fault."""

import math
import time
from collections.abc import Mapping, Sequence

from wardsight.core.frame import clock
from wardsight.site.alerts.manager import AlertManager
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.health import WATCHED
from wardsight.site.store.alerts import Cause
from wardsight.site.store.database import Database
from wardsight.site.trends import zone_trend


class ConditionMonitor:
    """A ConditionMonitor tells the alert manager which conditions hold. `check` never waits for the store."""

    def __init__(self, alerts: AlertManager, database: Database) -> None:
        self._alerts, self._database = alerts, database
        self._started = time.monotonic()
        self._rising = {alert.cause: alert.text for alert in alerts.open_alerts() if alert.kind == "trend"}
        self._alerted_offline: dict[str, float] = {}  # when each camera was last found unwatched, with an alert
        self._fault_since: dict[str, float] = {}

    def check(self, workers: Sequence[CameraWorker], storage_fault: str | None, faults: Mapping[str, str]) -> None:
        """Raise and resolve the alerts of conditions. faults: the site's other faults, by their subjects."""
        active = {alert.cause: alert.text for alert in self._alerts.open_alerts() if alert.is_active}
        holding = self._rising | self._lasting_faults(faults, active)
        if storage_fault:
            holding[Cause("storage")] = storage_fault
        for worker in workers:
            name = worker.camera.name
            if text := self._offline_text(worker, Cause("offline", name) in active):
                holding[Cause("offline", name)] = text
            for zone in worker.zones_with_someone_down(self._alerts.config.alerts.floor_seconds):
                holding[Cause("floor", name, zone)] = f"Someone is on the floor in {zone}"
        self._alerts.set_conditions(holding)

    def test_trends(self) -> None:
        """Find the zones whose coughs and sneezes are rising."""
        with self._database.reading() as db:
            rising = [zone for zone in self._alerts.config.zones if zone_trend(db, zone).trend.state == "rising"]
        self._rising = {Cause("trend", None, zone): f"Coughs and sneezes are rising in {zone}" for zone in rising}

    def _lasting_faults(self, faults: Mapping[str, str], active: Mapping[Cause, str]) -> dict[Cause, str]:
        now, limit = time.monotonic(), self._alerts.config.alerts.fault_seconds
        self._fault_since = {subject: self._fault_since.get(subject, now) for subject in faults}
        # A fault from before a restart needs time to show again, and must not be called ended meanwhile.
        lasting = {
            cause: text for cause, text in active.items() if cause.kind == "fault" and now - self._started < limit
        }
        for subject, text in faults.items():
            if (cause := Cause("fault", subject=subject)) in active or now - self._fault_since[subject] >= limit:
                lasting[cause] = text
        return lasting

    def _offline_text(self, worker: CameraWorker, standing: bool) -> str | None:
        """Return the text of the camera's `offline` alert, if it should have one. standing: it has one now."""
        name, health, limit = worker.camera.name, worker.health, self._alerts.config.alerts.offline_seconds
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
