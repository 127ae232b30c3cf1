"""A running site is made of camera workers, the store's writer and the outputs, each on threads of its own."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from wardsight.actions.model import Model
from wardsight.perception.finders import POSES
from wardsight.pipeline.stream import PipelineSettings
from wardsight.room.vocabulary import Vocabulary
from wardsight.site.alerts.manager import AlertManager
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.config import SiteConfig
from wardsight.site.health import BLIND
from wardsight.site.outputs.delivery import DeliveryWorker, Receiver
from wardsight.site.outputs.mqtt import MqttPublisher
from wardsight.site.outputs.webhook import WebhookSender
from wardsight.site.status import CameraStatus, ZoneAdvice, camera_status, id_of, zone_advice
from wardsight.site.store import alerts, maintenance, room_state
from wardsight.site.store.database import Database
from wardsight.site.store.writer import StoreWriter

log = logging.getLogger(__name__)

FLUSH_EVERY = 5.0
"""Seconds between writes of the time watched and the state of each room."""
EXPIRE_EVERY = 600.0
"""Seconds between erasures of what is too old."""
STARTING = 10.0
"""Seconds over which the cameras are started, so that their routine detections do not come all at once."""


class Site:
    """This holds the parts of a running site, and answers for them all.

    stopping: set once the site has begun to shut down.
    """

    def __init__(self, config: SiteConfig, database: Database, model: Model, vocabulary: Vocabulary) -> None:
        self.config, self.database, self.model = config, database, model
        self.writer = StoreWriter(database, self.announce)
        pipeline = PipelineSettings(
            config.threshold,
            search_for_people=True,
            positions=True,
            activities=vocabulary.activity_settings() if config.has_video and config.advice.activities else None,
            keep_trying=True,
        )
        self.workers = [
            CameraWorker(camera, model, pipeline, vocabulary, self.writer, config.timezone) for camera in config.cameras
        ]
        self._mqtt = MqttPublisher(config, config.mqtt, model.classes.names[1:]) if config.mqtt else None
        receivers: list[Receiver] = [*filter(None, [self._mqtt]), *map(WebhookSender, config.webhooks)]
        self.deliveries = [DeliveryWorker(receiver, database) for receiver in receivers]
        self._failing: dict[str, str] = {}
        self.stopping = threading.Event()

    def announce(self) -> None:
        """Wake the outputs, since the store has new messages."""
        for delivery in self.deliveries:
            delivery.wake()

    def cameras(self) -> list[CameraStatus]:
        """Return the state of each camera."""
        return [camera_status(worker) for worker in self.workers]

    def advice(self) -> list[ZoneAdvice]:
        """Return the advice for each zone."""
        with self.database.reading() as db:
            soiled = room_state.contaminated_zones(db)
        doubt = None if self.model.finder is POSES else "this model does not find people who keep still"
        doubt = "the store cannot be written" if self.writer.failure else doubt
        return [zone_advice(zone, self.workers, soiled.get(zone, ()), doubt) for zone in self.config.zones]

    def faults(self) -> list[str]:
        """Return what is wrong with this machine or its outputs, from memory, since the store may be the fault."""
        found = [
            self.writer.fault,
            f"{self.writer.lost} records could not be stored" if self.writer.lost else None,
            *(delivery.fault for delivery in self.deliveries),
            *list(self._failing.values()),
            *(f"{worker.camera.name}: {text}" for worker in self.workers for text in worker.health.problems.values()),
        ]
        return [fault for fault in found if fault]

    def health(self) -> str:
        """Return `ok`, `degraded` or `failing`."""
        if self.writer.failure:
            return "failing"
        return "degraded" if self.faults() or any(worker.health.state in BLIND for worker in self.workers) else "ok"

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the site for as long as the block lasts. It stops in order, so that what was seen is stored and sent."""
        stop, stop_writing, stop_sending = self.stopping, threading.Event(), threading.Event()
        tasks: dict[str, tuple[float, Callable[[], object]]] = {
            "Alerting": (1.0, AlertManager(self.config, self.workers, self.writer).check),
            "Counting time": (FLUSH_EVERY, self._flush),
            "Retention": (EXPIRE_EVERY, partial(maintenance.expire, self.database, self.config.retention)),
            "MQTT status": (1.0, self._publish_status),
        }
        apart = min(1, STARTING / len(self.workers))
        watching = [_start(partial(worker.run, after=place * apart), stop) for place, worker in enumerate(self.workers)]
        watching += [_start(partial(self._repeat, name, *task), stop) for name, task in tasks.items()]
        writing = _start(self.writer.run, stop_writing)
        sending = [_start(delivery.run, stop_sending) for delivery in self.deliveries]
        try:
            yield
        finally:
            stop.set()
            _join(watching, 3)
            self._flush(last=True)
            stop_writing.set()
            _join([writing], 20)
            stop_sending.set()
            self.announce()
            _join(sending, 3)

    def _repeat(self, name: str, seconds: float, task: Callable[[], object], stop: threading.Event) -> None:
        while True:
            try:
                task()
                self._failing.pop(name, None)
            except Exception as error:  # noqa: BLE001 - shown as a fault, and tried again
                if name not in self._failing:
                    log.warning("%s failed: %r", name, error)
                self._failing[name] = f"{name} is failing ({type(error).__name__})"
            if stop.wait(min(seconds, FLUSH_EVERY) if name in self._failing else seconds):
                return

    def _flush(self, last: bool = False) -> None:
        if last or not self.writer.failure:
            self.writer.put(*(worker.flush(self.config.alerts.floor_seconds) for worker in self.workers))

    def _publish_status(self) -> None:
        if self._mqtt:
            with self.database.reading() as db:
                falls = [a for a in alerts.open_alerts(db) if a.kind in alerts.FALLS and not a.acknowledged]
                rising, exits = alerts.rising_zones(db), alerts.unanswered_bed_exits(db)
            site = {
                "faults": self.faults(),
                "unanswered": len(falls),
                "bed_exits": [id_of(zone) for zone in self.config.zones if zone in exits],
                "rising": [id_of(zone) for zone in self.config.zones if zone in rising],
            }
            self._mqtt.publish_status(site, self.cameras(), self.advice())


def _start(run: Callable[[threading.Event], None], stop: threading.Event) -> threading.Thread:
    (thread := threading.Thread(target=run, args=[stop], daemon=True)).start()
    return thread


def _join(threads: list[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
