"""A running site is made of camera workers, the store's writer, the alerts and the outputs, under one supervisor."""

import math
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wardsight.actions.model import Model
from wardsight.perception.finders import POSES
from wardsight.pipeline.stream import PipelineSettings
from wardsight.room.vocabulary import Vocabulary
from wardsight.site.alerts.links import AnswerLinks
from wardsight.site.alerts.manager import AlertManager
from wardsight.site.camera_worker import RESTART_PAUSE, CameraWorker
from wardsight.site.conditions import ConditionMonitor
from wardsight.site.config import Camera, SiteConfig
from wardsight.site.health import BLIND, WATCHED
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
WRITER = "The store's writer"


class Site:
    """This holds the parts of a running site, and answers for them all.

    Cameras and outputs are started and stopped one by one, from one thread, while the others go on.

    checker: has checked the store already, since nothing should be read from a damaged one.
    address: where the dashboard listens.
    workers, deliveries: one for each camera and each output that is running. The lists are replaced, never changed.
    stopping: set once the site has begun to shut down.
    """

    def __init__(
        self,
        config: SiteConfig,
        database: Database,
        checker: StoreChecker,
        model: Model,
        vocabulary: Vocabulary,
        address: str,
    ) -> None:
        self.database, self.model = database, model
        self._checker, self._vocabulary = checker, vocabulary
        self.supervisor = Supervisor()
        self.writer = StoreWriter(database)
        self.outbox = Outbox(self.writer)
        with database.writing() as db:
            self.links = AnswerLinks(accounts.link_key(db), config.http.url or address)
        self.alerts = AlertManager(config, self.outbox)
        self.workers: list[CameraWorker] = []
        self.deliveries: list[DeliveryWorker] = []
        self._heartbeat = HeartbeatSender(config.heartbeat) if config.heartbeat else None
        self.stopping = threading.Event()

    @property
    def config(self) -> SiteConfig:
        """The site's settings."""
        return self.alerts.config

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

    def start_camera(self, camera: Camera, delay: float = 0.0) -> None:
        """Start watching a camera, from `delay` seconds on."""
        config = self.config
        activities = self._vocabulary.activity_settings() if config.has_video and config.advice.activities else None
        pipeline = PipelineSettings(
            config.threshold, search_for_people=True, positions=True, activities=activities, keep_trying=True
        )
        worker = CameraWorker(camera, self.model, pipeline, self._vocabulary, self.outbox, self.alerts)
        self.workers = [*self.workers, worker]
        self.supervisor.start(Worker(_camera_job(camera.name), worker.watch, RESTART_PAUSE, math.inf), delay)

    def stop_cameras(self, *names: str) -> None:
        """Stop watching these cameras, and store what they have seen."""
        self.supervisor.stop(*map(_camera_job, names))
        for worker in self.workers:
            if worker.camera.name in names:
                worker.flush()
        self.workers = [worker for worker in self.workers if worker.camera.name not in names]
        self.writer.wait(1)

    def start_output(self, output: Output) -> None:
        """Start delivering to an output, from where one with its key left off."""
        delivery = DeliveryWorker(output, self.outbox, self.alerts)
        self.deliveries = [*self.deliveries, delivery]
        self.supervisor.start(Worker(_output_job(output.key), delivery.step, patience=120, finish=delivery.finish))

    def stop_outputs(self, *keys: str) -> None:
        """Stop delivering to these outputs, after one last attempt."""
        self.supervisor.stop(*map(_output_job, keys))
        self.deliveries = [delivery for delivery in self.deliveries if delivery.output.key not in keys]
        self.writer.wait(1)

    def outputs_for(self, config: SiteConfig) -> list[Output]:
        """Return the outputs that some settings call for. None of them connects before it is started."""
        outputs: list[Output] = [Notifier(config, receiver, self.links) for receiver in config.receivers]
        if config.mqtt:
            outputs.append(MqttPublisher(config, config.mqtt, self.model.labels[1:]))
        return [*outputs, *map(WebhookSender, config.webhooks)]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the site for as long as the block lasts. It stops in order, so that what was seen is stored and sent."""
        routines = self._routines()
        self.supervisor.start(Worker(WRITER, self.writer.step, finish=self.writer.write))
        try:
            for output in self.outputs_for(self.config):
                self.start_output(output)
            for place, camera in enumerate(self.config.cameras):
                self.start_camera(camera, place * min(1, STARTING / len(self.config.cameras)))
            for routine in routines:
                self.supervisor.start(routine)
            yield
        finally:
            self.stopping.set()
            self.supervisor.stop(*(routine.name for routine in routines))
            self.stop_cameras(*(worker.camera.name for worker in self.workers))
            self.outbox.release_overdue(grace=0)
            self.stop_outputs(*(delivery.output.key for delivery in self.deliveries))
            self.supervisor.stop(WRITER, seconds=20)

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
        if heartbeat := self._heartbeat:
            routines.append(
                Worker("The heartbeat", lambda _: heartbeat.beat(self.hindrance()), 0.25, finish=heartbeat.close)
            )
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


def _camera_job(name: str) -> str:
    return f"Watching {name}"


def _output_job(key: str) -> str:
    return f"Delivering to {key}"
