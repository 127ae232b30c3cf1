"""Raising and resolving the alerts that tell of a condition, and repeating those that nobody has answered."""

import time
from collections.abc import Sequence

from wardsight.site.camera_worker import CameraWorker
from wardsight.site.config import SiteConfig
from wardsight.site.health import WATCHED
from wardsight.site.store import alerts
from wardsight.site.store.alerts import Cause
from wardsight.site.store.database import Db
from wardsight.site.store.writer import StoreWriter
from wardsight.site.trends import zone_trend

TREND_EVERY = 300.0


class AlertManager:
    def __init__(self, site: SiteConfig, posts: Sequence[CameraWorker], recorder: StoreWriter) -> None:
        self._site, self._posts, self._recorder = site, posts, recorder
        self._rising: dict[Cause, str] = {}
        self._trend_due = 0.0

    def check(self) -> None:
        if time.monotonic() >= self._trend_due:
            self._trend_due, self._rising = time.monotonic() + TREND_EVERY, self._trends()
        if self._recorder.idle:
            self._recorder.put(self._settle)

    def _settle(self, db: Db) -> None:
        now, standing = dict(self._rising), alerts.standing(db)
        if trouble := self._recorder.trouble:
            now[Cause("storage")] = "The store could not be written" if self._recorder.failure else trouble
        for post in self._posts:
            name, health, rules = post.camera.name, post.health, self._site.alerts
            blind = health.state not in WATCHED
            if blind and (
                time.monotonic() - health.sighted >= rules.offline_seconds or Cause("offline", name) in standing
            ):
                why = f" ({health.cause})" if health.cause else ""
                now[Cause("offline", name)] = f"{name} is not being watched: it is {health.state}{why}"
            for zone in map(post.room.zone_at, post.room.down_for(rules.floor_seconds)):
                now[Cause("floor", name, zone)] = f"Someone is on the floor in {zone}"
        for cause in now.keys() - standing.keys():
            alerts.raise_alert(db, cause, now[cause])
        for cause in standing.keys() - now.keys():
            alerts.resolve(db, standing[cause])
        alerts.repeat_unanswered(db, self._site.alerts.repeat_seconds)

    def _trends(self) -> dict[Cause, str]:
        with self._recorder.database.reading() as db:
            rising = [zone for zone in self._site.zones if zone_trend(db, zone).trend.state == "rising"]
        return {Cause("trend", None, zone): f"Coughs and sneezes are rising in {zone}" for zone in rising}
