"""A running site: its parts, and the threads that keep them going."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from wardsight.actions.model import Model
from wardsight.perception.finders import POSES
from wardsight.room.activities import ActivityClassifier
from wardsight.room.vocabulary import Vocabulary
from wardsight.site.alerts.manager import AlertManager
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.config import SiteConfig
from wardsight.site.health import BLIND
from wardsight.site.outputs.delivery import Courier, Receiver
from wardsight.site.outputs.mqtt import Broker
from wardsight.site.outputs.webhook import Hook
from wardsight.site.presence_scanner import PresenceScanner
from wardsight.site.status import CameraStatus, ZoneAdvice, camera_status, id_of, zone_advice
from wardsight.site.store import alerts, tallies, upkeep
from wardsight.site.store.database import Database
from wardsight.site.store.writer import StoreWriter
from wardsight.sources.source import TRACKS_SUFFIX

log = logging.getLogger(__name__)

FLUSH, EXPIRE = 5.0, 600.0
"""Seconds between writes of the time watched, and between erasures of what is too old."""
STARTING = 10.0
"""Seconds over which the cameras are started, so that their routine detections do not come all at once."""


class Site:
    def __init__(self, site: SiteConfig, database: Database, model: Model, words: Vocabulary) -> None:
        self.config, self.database, self.model = site, database, model
        self.recorder = StoreWriter(database, self.announce)
        self.workers = [CameraWorker(camera, model, site.threshold, words, self.recorder) for camera in site.cameras]
        pictures = any(camera.source.suffix != TRACKS_SUFFIX for camera in site.cameras)
        self._namer = ActivityClassifier(words) if pictures and site.advice.activities else None
        self._broker = Broker(site, site.mqtt, model.classes.names[1:]) if site.mqtt else None
        receivers: list[Receiver] = [*filter(None, [self._broker]), *map(Hook, site.webhooks)]
        self.couriers = [Courier(receiver, database) for receiver in receivers]
        self._failing: dict[str, str] = {}
        self.stopping = threading.Event()

    def announce(self) -> None:
        for courier in self.couriers:
            courier.wake()

    def cameras(self) -> list[CameraStatus]:
        return [camera_status(post) for post in self.workers]

    def advice(self) -> list[ZoneAdvice]:
        with self.database.reading() as db:
            soiled = tallies.soiled_zones(db)
        doubt = None if self.model.finder is POSES else "this model does not find people who keep still"
        doubt = "the store cannot be written" if self.recorder.failure else doubt
        return [zone_advice(zone, self.workers, soiled.get(zone, ()), doubt) for zone in self.config.zones]

    def faults(self) -> list[str]:
        """What is wrong with this machine or its outputs. They are told from memory, as the store may be the fault."""
        lost = self.recorder.lost and f"{self.recorder.lost} records could not be stored"
        found = [self.recorder.trouble, lost, *(each.trouble for each in self.couriers), *list(self._failing.values())]
        return [fault for fault in found if fault]

    def health(self) -> str:
        if self.recorder.failure:
            return "failing"
        return "degraded" if self.faults() or any(post.health.state in BLIND for post in self.workers) else "ok"

    @contextmanager
    def running(self) -> Iterator[None]:
        stop, stored, told = self.stopping, threading.Event(), threading.Event()
        chores: dict[str, tuple[float, Callable[[], object]]] = {
            "Alerting": (1.0, AlertManager(self.config, self.workers, self.recorder).check),
            "The search for people": (
                0.25,
                partial(PresenceScanner(self.workers, self._namer, self.recorder).round, stop),
            ),
            "Counting time": (FLUSH, self._flush),
            "Retention": (EXPIRE, partial(upkeep.expire, self.database, self.config.retention)),
            "MQTT status": (1.0, self._publish),
        }
        apart = min(1, STARTING / len(self.workers))
        watching = [_started(partial(post.run, after=place * apart), stop) for place, post in enumerate(self.workers)]
        watching += [_started(partial(self._repeat, name, *chore), stop) for name, chore in chores.items()]
        recording, telling = _started(self.recorder.run, stored), [_started(c.run, told) for c in self.couriers]
        try:
            yield
        finally:
            stop.set()
            for post in self.workers:
                post.hang_up()
            _join(watching, 3)
            self._flush(last=True)
            stored.set()
            _join([recording], 20)
            told.set()
            self.announce()
            _join(telling, 3)

    def _repeat(self, name: str, seconds: float, chore: Callable[[], object], stop: threading.Event) -> None:
        while True:
            try:
                chore()
                self._failing.pop(name, None)
            except Exception as error:  # noqa: BLE001 - shown as a fault, and tried again
                if name not in self._failing:
                    log.warning("%s failed: %r", name, error)
                self._failing[name] = f"{name} is failing ({type(error).__name__})"
            if stop.wait(min(seconds, FLUSH) if name in self._failing else seconds):
                return

    def _flush(self, last: bool = False) -> None:
        if last or not self.recorder.failure:
            self.recorder.put(*(post.flush(self.config.alerts.floor_seconds) for post in self.workers))

    def _publish(self) -> None:
        if self._broker:
            with self.database.reading() as db:
                urgent = [a for a in alerts.open_alerts(db) if a.kind in alerts.URGENT and not a.acknowledged]
                rising = alerts.rising_zones(db)
            ids = [id_of(zone) for zone in self.config.zones if zone in rising]
            site = {"faults": self.faults(), "unanswered": len(urgent), "rising": ids}
            self._broker.tell(site, self.cameras(), self.advice())


def _started(run: Callable[[threading.Event], None], stop: threading.Event) -> threading.Thread:
    (thread := threading.Thread(target=run, args=[stop], daemon=True)).start()
    return thread


def _join(threads: list[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
