"""A camera worker reads one camera's observations, and passes each to the room monitor, the health and the store."""

import logging
import queue
import threading
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from wardsight.actions.activity import Activity
from wardsight.actions.model import Model
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.errors import describe_failure
from wardsight.core.labels import FALL
from wardsight.core.people import People
from wardsight.core.records import Disconnected, Event, Summary
from wardsight.pipeline.observations import ActivitySample, Observation, Seen
from wardsight.pipeline.stream import PipelineSettings, observe
from wardsight.room.bed_exit import BedExit, BedExitMonitor
from wardsight.room.monitor import RoomChecked, RoomMemory, RoomMonitor, RoomStatus
from wardsight.room.vocabulary import Vocabulary
from wardsight.site.alerts.manager import AlertManager
from wardsight.site.camera_check import CameraCheck
from wardsight.site.config import Camera
from wardsight.site.health import CameraHealth
from wardsight.site.outbox import Outbox
from wardsight.site.store import counts, events, room_state, snippets
from wardsight.site.store.alerts import Cause
from wardsight.site.store.database import Db
from wardsight.site.store.messages import Priority
from wardsight.site.time_counter import TimeCounter

log = logging.getLogger(__name__)

RESTART_PAUSE = 3.0
"""Seconds before a pipeline that has failed is started again. A camera that is merely down does not fail it."""
BED_EXIT_TEXTS = {
    "sitting": "Bed exit in {zone}: someone has sat up",
    "upright": "Bed exit in {zone}: someone has got up",
    "floor": "Bed exit in {zone}: someone is on the floor",
}
"""These word a bed exit's alert, by the position of whoever lay there."""


class CameraWorker:
    """This watches one camera on a thread of its own. Nothing that goes wrong in it reaches another.

    latest: the people in its last frame.
    events: how many it has found since the start, by label.
    bed_exits: how many of those alerts it has raised since the start, by zone.
    check: the latest camera check, which is shown each frame.
    """

    def __init__(
        self,
        camera: Camera,
        model: Model,
        settings: PipelineSettings,
        vocabulary: Vocabulary,
        outbox: Outbox,
        alerts: AlertManager,
    ) -> None:
        self.camera, self._model, self._settings = camera, model, settings
        self._vocabulary, self._outbox, self._writer, self._alerts = vocabulary, outbox, outbox.writer, alerts
        with self._writer.database.reading() as db:
            memory, self._last_person = room_state.load_room(db, camera.name)
        self._monitor = self._new_monitor(memory)
        self._monitor_lock = threading.Lock()  # puts the camera's and the users' inputs in one order
        self._bed_monitor = self._bed_monitor_for(camera, None)
        self._time_counter = TimeCounter(camera)
        self.health = CameraHealth()
        self.latest: People | None = None
        self.events = Counter[str]()
        self.bed_exits = Counter[str]()
        self.check: CameraCheck | None = None
        self._picture_requests = queue.SimpleQueue[Future[tuple[Pixels, People]]]()

    def take_over(self, earlier: CameraWorker) -> None:
        """Before watching, go on from the worker that had this camera's earlier settings or name."""
        self._monitor = self._new_monitor(earlier._memory())
        self._last_person = max(self._last_person, earlier._last_person)
        self.events, self.bed_exits = earlier.events, earlier.bed_exits

    def redraw(self, camera: Camera) -> None:
        """Take settings that differ only in zones, doors and hours, without a break in watching."""
        with self._monitor_lock:
            self.camera, self._time_counter.zones = camera, camera.zone_names
            self._monitor.redraw(camera.doors, camera.beds)
            self._bed_monitor = self._bed_monitor_for(camera, self._bed_monitor)

    def watch(self, stop: threading.Event) -> None:
        """Watch the camera until its pipeline ends or `stop` is set. What is still being judged then is stored."""
        try:
            cause = self._read_pipeline(stop)
        except Exception as error:  # noqa: BLE001 - shown as the cause of an offline camera, and tried again
            cause = describe_failure(error)
        if cause:
            if cause != self.health.cause:
                log.warning("%s: %s", self.camera.name, cause)
            self._handle(Disconnected(cause))

    def room(self) -> RoomStatus:
        """Return the state of its room now."""
        with self._monitor_lock:
            return self._monitor.status()

    def zones_with_someone_down(self, seconds: float) -> set[str]:
        """Return the zones in which someone has been on the floor for at least this long."""
        with self._monitor_lock:
            return set(map(self.camera.zone_at, self._monitor.on_floor(seconds)))

    def zones_alerting_bed_exits(self) -> list[str]:
        """Return the zones whose hours for bed exits include this moment."""
        now = datetime.now(self._alerts.config.timezone)
        return list(dict.fromkeys(zone for zone, hours in self.camera.bed_exit_hours if now in hours))

    def report_checked(self) -> None:
        """Tell the room monitor that someone has looked in the room, and found nobody hidden."""
        with self._monitor_lock:
            self._monitor.update(RoomChecked())

    def next_picture(self, seconds: float) -> tuple[Pixels, People] | None:
        """Return its next picture, masked, with the people in it, or None if none comes within so many seconds."""
        self._picture_requests.put(request := Future[tuple[Pixels, People]]())
        try:
            return request.result(seconds)
        except TimeoutError:
            return None

    def flush(self) -> None:
        """Have its counts since the last call stored, and the state of its room."""
        time_counts, memory = self._time_counter.take(), self._memory()

        def store(db: Db) -> None:
            counts.add_time_counts(db, time_counts)
            room_state.save_room(db, self.camera.name, memory, self._last_person)

        self._writer.put(store)

    def _new_monitor(self, memory: RoomMemory) -> RoomMonitor:
        return RoomMonitor(time.monotonic, doors=self.camera.doors, beds=self.camera.beds, memory=memory)

    @staticmethod
    def _bed_monitor_for(camera: Camera, earlier: BedExitMonitor | None) -> BedExitMonitor | None:
        """It also runs outside the hours, since it must know who lay down before they began."""
        if not camera.bed_exit_hours:
            return None
        monitor = earlier or BedExitMonitor(time.monotonic)
        monitor.redraw(camera.doors, camera.beds)
        return monitor

    def _memory(self) -> RoomMemory:
        with self._monitor_lock:
            return self._monitor.memory(self._alerts.config.alerts.floor_seconds)

    def _read_pipeline(self, stop: threading.Event) -> str | None:
        """Read the pipeline to its end, and return its error."""
        settings = replace(self._settings, last_person=self._last_person)
        for observation in observe(self.camera.live_source, self._model, settings, stop):
            if isinstance(observation, Summary):
                return observation.error and observation.error.removeprefix(f"{self.camera.name}: ")
            self._handle(observation)
        return None

    def _handle(self, observation: Observation) -> None:
        self.health.update(observation)
        with self._monitor_lock:
            self._monitor.update(observation)
            bed_exits = self._bed_monitor.update(observation) if self._bed_monitor else []
        for bed_exit in bed_exits:
            self._alert_bed_exit(bed_exit)
        contamination = self._vocabulary.contamination_in(observation)
        if isinstance(observation, Seen):
            self.latest = people = observation.people
            self._last_person = int(people.ids.max(initial=self._last_person))
            self._time_counter.add(people, [self.camera.zone_at(box) for box in people.shares], observation.listening)
            if check := self.check:
                check.add(people)
            while observation.frame and not self._picture_requests.empty():
                self._picture_requests.get().set_result((observation.frame.pixels, people))
        elif isinstance(observation, Event):
            self._store_event(observation, contamination)
        elif isinstance(observation, ActivitySample) and contamination:
            zone = self.camera.zone_at(observation.box)
            self._writer.put(partial(room_state.add_contamination, zone=zone, activity=contamination, time=time.time()))

    def _alert_bed_exit(self, bed_exit: BedExit) -> None:
        zone, hours = self.camera.bed_exit_at(bed_exit.box)
        if datetime.now(self._alerts.config.timezone) in hours:
            cause, text = Cause("bed_exit", self.camera.name, zone), BED_EXIT_TEXTS[bed_exit.position]
            self.bed_exits[zone] += 1
            self._alerts.raise_alert(cause, text.format(zone=zone))

    def _store_event(self, event: Event, contamination: Activity | None) -> None:
        assert self.latest and event.end_utc
        size, ended = self.latest.size, event.end_utc.timestamp()
        box: Floats = np.array(event.box) / np.tile(size, 2)
        zone = self.camera.name if event.evidence == "sound" else self.camera.zone_at(box)
        listening = self.health.listening

        def store(db: Db, number: int) -> None:
            events.add_event(db, event, zone, number, listening)
            snippets.add_snippet(db, number, event, size)
            if contamination:
                room_state.add_contamination(db, zone, contamination, ended)

        self.events[event.label] += 1
        with self._writer.lock:  # so that no kill can leave a fall stored without its alert
            number = self._outbox.post_event(store, Priority.URGENT if event.label == FALL else Priority.EVENT)
            if event.label == FALL:
                self._alerts.raise_alert(Cause("fall", event.source, zone), f"A fall in {zone}", number)
