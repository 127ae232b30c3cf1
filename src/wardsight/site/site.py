"""A running site is made of camera workers, the store's writer, the alerts and the outputs, under one supervisor."""

import math
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from wardsight.actions.model import Model
from wardsight.perception.finders import POSES
from wardsight.pipeline.stream import PipelineSettings
from wardsight.site.alerts.links import AnswerLinks
from wardsight.site.alerts.manager import AlertManager
from wardsight.site.camera_worker import RESTART_PAUSE, CameraWorker
from wardsight.site.conditions import ConditionMonitor
from wardsight.site.config import Camera, SiteConfig
from wardsight.site.health import BLIND, WATCHED
from wardsight.site.loaded import LoadedSettings
from wardsight.site.outbox import Outbox
from wardsight.site.outputs.delivery import DeliveryWorker
from wardsight.site.outputs.heartbeat import HeartbeatSender, notify_systemd
from wardsight.site.outputs.mqtt import MqttPublisher
from wardsight.site.outputs.notifier import Notifier
from wardsight.site.outputs.output import Output
from wardsight.site.outputs.webhook import WebhookSender
from wardsight.site.status import CameraStatus, ZoneAdvice, camera_status, id_of, zone_advice
from wardsight.site.store import accounts, room_state
from wardsight.site.store.alerts import FALLS
from wardsight.site.store.database import HOUR, Database
from wardsight.site.store.writer import StoreWriter
from wardsight.site.supervisor import Supervisor, Worker
from wardsight.site.upkeep import RetentionWorker, StoreChecker

FLUSH_EVERY = 5.0
"""Seconds between writes of the time watched and the state of each room."""
TREND_EVERY = 300.0
"""Seconds between tests of each zone's trend."""
STARTING = 10.0
"""Seconds over which the cameras are started, so that their routine detections do not come all at once."""
CAMERA_STOPS = 1.5
"""Seconds for which a camera that is changed or removed may finish what it is judging."""
WRITER = "The store's writer"
HEARTBEAT = "The heartbeat"


class Site:
    """This holds the parts of a running site, and answers for them all.

    `apply` starts and stops cameras and outputs one by one, while the others go on.

    checker: has checked the store already, since nothing should be read from a damaged one.
    address: where the dashboard listens.
    workers, deliveries: one for each camera and each output that is running. The lists are replaced, never changed.
    settings_fault: why the settings file is not wholly in effect, or None if it is.
    stopping: set once the site has begun to shut down.
    """

    def __init__(self, loaded: LoadedSettings, database: Database, checker: StoreChecker, address: str) -> None:
        config = loaded.config
        self.loaded, self.database, self._checker, self._address = loaded, database, checker, address
        self.supervisor = Supervisor()
        self.writer = StoreWriter(database)
        self.outbox = Outbox(self.writer)
        with database.writing() as db:
            self.links = AnswerLinks(accounts.link_key(db), config.http.url or address)
        self.alerts = AlertManager(config, self.outbox)
        self.workers: list[CameraWorker] = []
        self.deliveries: list[DeliveryWorker] = []
        self._heartbeat: HeartbeatSender | None = None
        self.settings_fault: str | None = None
        self.stopping = threading.Event()

    @property
    def config(self) -> SiteConfig:
        """The site's settings."""
        return self.alerts.config

    @property
    def model(self) -> Model:
        """The model with which its cameras watch."""
        return self.loaded.model

    def cameras(self) -> list[CameraStatus]:
        """Return the state of each camera."""
        return [camera_status(worker) for worker in self.workers]

    def advice(self) -> list[ZoneAdvice]:
        """Return the advice for each zone."""
        doubt = None if self.model.finder is POSES else "this model does not find people who keep still"
        doubt = "the store cannot be written" if self.writer.failure else doubt
        try:
            with self.database.reading() as db:
                soiled = room_state.contaminated_zones(db)
        except sqlite3.DatabaseError:
            soiled, doubt = {}, "the store cannot be read"
        workers = self.workers
        zones = dict.fromkeys(zone for worker in workers for zone in worker.camera.zone_names)
        return [zone_advice(zone, workers, soiled.get(zone, ()), doubt) for zone in zones]

    def faults(self) -> list[str]:
        """Return what is wrong with this machine or its outputs, from memory, since the store may be the fault."""
        notices = [alert.text for alert in self.alerts.open_alerts() if alert.kind == "notice"]
        return list(filter(None, [self.writer.fault, *self._faults_by_subject().values(), *notices]))

    def health(self) -> str:
        """Return `ok`, `degraded` or `failing`."""
        if self._failure():
            return "failing"
        return "degraded" if self.faults() or any(worker.health.state in BLIND for worker in self.workers) else "ok"

    def hindrance(self) -> str | None:
        """Return why the site does not watch, store and deliver, or None if it does.

        One camera or receiver that is down is no hindrance, as long as another of its sort works to tell of it.
        """
        if failure := self._failure():
            return failure
        if not any(worker.health.state in WATCHED for worker in self.workers):
            return "No camera is being watched"
        for people in (True, False):
            faults = [each.fault for each in self.deliveries if each.output.reaches_people == people]
            if faults and all(faults):
                return faults[0]
        return None

    def apply(self, loaded: LoadedSettings) -> None:
        """Put new settings into effect, touching only what they change. Only one thread may call it at a time."""
        earlier, config, outputs = self.loaded, loaded.config, self._outputs_for(loaded)
        running = {delivery.output.key: delivery.output for delivery in self.deliveries}
        # A new receiver starts before any alert can be addressed to it, or it would miss that one.
        for output in outputs:
            if output.key not in running:
                self._start_output(output)
        self._replace_cameras(loaded)
        self.links.address = config.http.url or self._address
        wanted = {output.key: output.settings for output in outputs}
        self._stop_outputs(*(key for key, output in running.items() if output.settings != wanted.get(key)))
        for output in outputs:
            if (old := running.get(output.key)) and old.settings == output.settings:
                old.follow(config, loaded.model.labels[1:])
                output.close()
            elif old:
                self._start_output(output)
        if config.heartbeat != earlier.config.heartbeat:
            self.supervisor.stop(HEARTBEAT)
            self._start_heartbeat()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the site for as long as the block lasts. It stops in order, so that what was seen is stored and sent."""
        routines = self._routines()
        self.supervisor.start(Worker(WRITER, self.writer.step, finish=self.writer.write))
        try:
            for output in self._outputs_for(self.loaded):
                self._start_output(output)
            self.workers = [self._new_worker(camera, self.loaded) for camera in self.config.cameras]
            self._start_cameras(self.workers, STARTING)
            for routine in routines:
                self.supervisor.start(routine)
            self._start_heartbeat()
            yield
        finally:
            self.stopping.set()
            self.supervisor.stop(HEARTBEAT, *(routine.name for routine in routines))
            self._stop_cameras(self.workers, seconds=3)
            self.outbox.release_overdue(grace=0)
            self._stop_outputs(*(delivery.output.key for delivery in self.deliveries))
            self.supervisor.stop(WRITER, seconds=20)

    def _replace_cameras(self, loaded: LoadedSettings) -> None:
        """Take the new settings, and restart the cameras whose pictures or analysis they change.

        A camera stays in `workers` until its successor is there. Without it, its alerts would end, and a zone that it
        shares could be called clear.
        """
        cameras, alike = loaded.config.cameras, loaded.watches_like(self.loaded)
        sources = [camera.live_source for camera in cameras]
        kept = {worker.camera.name: worker for worker in self.workers if alike and worker.camera.live_source in sources}
        # These stand ready first, so that a store which cannot be read fails the change before any camera stops.
        workers = [kept.get(camera.name) or self._new_worker(camera, loaded) for camera in cameras]
        new = [worker for worker in workers if worker.camera.name not in kept]
        stopped = [worker for worker in self.workers if worker.camera.name not in kept]
        self._stop_cameras(stopped, CAMERA_STOPS)
        for worker, camera in zip(workers, cameras, strict=True):
            if camera.name in kept:
                worker.redraw(camera)
            elif predecessor := _predecessor(camera, stopped):
                worker.take_over(predecessor)
        self.workers, self.loaded, self.alerts.config = workers, loaded, loaded.config
        self._start_cameras(new, within=1)

    def _new_worker(self, camera: Camera, loaded: LoadedSettings) -> CameraWorker:
        config, vocabulary = loaded.config, loaded.vocabulary
        activities = vocabulary.activity_settings() if camera.has_pictures and config.advice.activities else None
        pipeline = PipelineSettings(
            config.threshold, search_for_people=True, positions=True, activities=activities, keep_trying=True
        )
        return CameraWorker(camera, loaded.model, pipeline, vocabulary, self.outbox, self.alerts)

    def _start_cameras(self, workers: Sequence[CameraWorker], within: float) -> None:
        """Start watching these cameras, one after another within so many seconds."""
        for place, worker in enumerate(workers):
            delay = place * min(1, within / len(workers))
            self.supervisor.start(Worker(_camera_job(worker), worker.watch, RESTART_PAUSE, math.inf), delay)

    def _stop_cameras(self, workers: Sequence[CameraWorker], seconds: float) -> None:
        """Stop watching these cameras, and store what they have seen."""
        self.supervisor.stop(*map(_camera_job, workers), seconds=seconds)
        for worker in workers:
            worker.flush()
        self.writer.wait(1)

    def _outputs_for(self, loaded: LoadedSettings) -> list[Output]:
        """Return the outputs that some settings call for. None of them connects before it is started."""
        config = loaded.config
        outputs: list[Output] = [Notifier(config, receiver, self.links) for receiver in config.receivers]
        if config.mqtt:
            outputs.append(MqttPublisher(config, config.mqtt, loaded.model.labels[1:]))
        return [*outputs, *map(WebhookSender, config.webhooks)]

    def _start_output(self, output: Output) -> None:
        """Start delivering to an output, from where one with its key left off."""
        delivery = DeliveryWorker(output, self.outbox, self.alerts)
        self.deliveries = [*self.deliveries, delivery]
        self.supervisor.start(Worker(_output_job(output.key), delivery.step, patience=120, finish=delivery.finish))

    def _stop_outputs(self, *keys: str) -> None:
        """Stop delivering to these outputs, after one last attempt."""
        self.supervisor.stop(*map(_output_job, keys))
        self.deliveries = [delivery for delivery in self.deliveries if delivery.output.key not in keys]
        self.writer.wait(1)

    def _start_heartbeat(self) -> None:
        self._heartbeat = heartbeat = HeartbeatSender(self.config.heartbeat) if self.config.heartbeat else None
        if heartbeat:
            beat = Worker(HEARTBEAT, lambda _: heartbeat.beat(self.hindrance()), 0.25, finish=heartbeat.close)
            self.supervisor.start(beat)

    def _routines(self) -> list[Worker]:
        conditions = ConditionMonitor(self.alerts, self.database)

        def check_conditions() -> None:
            conditions.check(self.workers, self.writer.fault, self._faults_by_subject())

        routines = [
            _every(0.25, "Escalation", self.alerts.escalate),
            _every(1, "Alerting", check_conditions),
            _every(TREND_EVERY, "Testing trends", conditions.test_trends, patience=HOUR),
            _every(FLUSH_EVERY, "Counting time", self._flush),
            _every(1, "Retention", RetentionWorker(self.database, self.alerts).step, patience=HOUR),
            _every(1, "Checking the store", lambda: self._checker.step(self.alerts), patience=HOUR),
            _every(1, "Publishing the status", self._publish_status),
        ]
        if address := os.environ.get("NOTIFY_SOCKET"):
            routines.append(
                _every(1, "The watchdog", lambda: notify_systemd(address, self.hindrance(), bool(self.writer.failure)))
            )
        return routines

    @property
    def _mqtt(self) -> MqttPublisher | None:
        return next((each.output for each in self.deliveries if isinstance(each.output, MqttPublisher)), None)

    def _failure(self) -> str | None:
        """Return the first fault that keeps the site itself from working."""
        if self.writer.failure:
            return self.writer.fault
        return self._checker.fault or next(iter(self.supervisor.faults().values()), None)

    def _faults_by_subject(self) -> dict[str, str]:
        """Return the faults that last until they are mended, apart from that of the writer."""
        found = {
            "settings": self.settings_fault,
            "damage": self._checker.fault,
            "lost": f"{self.writer.lost} records could not be stored" if self.writer.lost else None,
            **self.supervisor.faults(),
            **{delivery.output.key: delivery.fault for delivery in self.deliveries},
            "prefix": mqtt.clash if (mqtt := self._mqtt) else None,
            "heartbeat": self._heartbeat.fault if self._heartbeat else None,
        }
        for worker in self.workers:
            name = worker.camera.name
            found |= {f"{stage} of {name}": f"{name}: {text}" for stage, text in worker.health.problems.items()}
        return {subject: text for subject, text in found.items() if text}

    def _flush(self) -> None:
        if not self.writer.failure:  # until it works, the counts add up where they are
            for worker in self.workers:
                worker.flush()

    def _publish_status(self) -> None:
        if mqtt := self._mqtt:
            alerts = self.alerts.open_alerts()
            exits = {alert.zone for alert in alerts if alert.kind == "bed_exit"}
            rising = {alert.zone for alert in alerts if alert.kind == "trend"}
            site = {
                "faults": self.faults(),
                "unanswered": sum(alert.kind in FALLS and alert.is_waiting for alert in alerts),
                "bed_exits": [id_of(zone) for zone in self.config.zones if zone in exits],
                "rising": [id_of(zone) for zone in self.config.zones if zone in rising],
            }
            mqtt.publish_status(site, self.cameras(), self.advice())


def _every(seconds: float, name: str, task: Callable[[], object], patience: float = 60.0) -> Worker:
    return Worker(name, lambda _: task(), seconds, patience)


def _predecessor(camera: Camera, stopped: Sequence[CameraWorker]) -> CameraWorker | None:
    """Return the worker that had this camera's name, or else its source."""
    named = [worker for worker in stopped if worker.camera.name == camera.name]
    return next(iter(named or [worker for worker in stopped if worker.camera.source == camera.source]), None)


def _camera_job(worker: CameraWorker) -> str:
    return f"Watching {worker.camera.name}"


def _output_job(key: str) -> str:
    return f"Delivering to {key}"
