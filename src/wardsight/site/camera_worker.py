"""Keeping one camera watched: connecting, connecting again, and passing on what it sees."""

import logging
import threading
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from wardsight.actions.model import Model
from wardsight.core.frame import Frame
from wardsight.core.labels import FALL
from wardsight.core.people import People
from wardsight.core.records import Event, Summary
from wardsight.pipeline.watching import Watcher
from wardsight.room.advice import Activity
from wardsight.room.vocabulary import Vocabulary
from wardsight.site.config import Camera
from wardsight.site.connection import Connection
from wardsight.site.health import BLIND, Health
from wardsight.site.room import Room
from wardsight.site.store import alerts, events, snippets, tallies
from wardsight.site.store.database import Db
from wardsight.site.store.writer import Change, StoreWriter
from wardsight.site.timesheet import Timesheet
from wardsight.sources.source import Source

log = logging.getLogger(__name__)

MAX_PAUSE = 10.0
THAW = 8.0
"""Seconds that a connection gets to show life, when the picture is frozen."""


class CameraWorker:
    """One camera, on a thread of its own. Nothing that goes wrong in it reaches another."""

    def __init__(
        self, camera: Camera, model: Model, threshold: float, words: Vocabulary, recorder: StoreWriter
    ) -> None:
        self.camera, self._recorder = camera, recorder
        self._model, self._threshold, self._words = model, threshold, words
        with recorder.database.reading() as db:
            people, down, self._numbered = tallies.room_of(db, camera.name)
        self.health, self.room, self._timesheet = Health(), Room(camera, people, down), Timesheet(camera)
        self.events = Counter[str]()
        self._hang_up, self._size, self._opened = threading.Event(), (1, 1), 0.0

    def run(self, stop: threading.Event, after: float = 0.0) -> None:
        pause = 0.5
        stop.wait(after)
        while not stop.is_set():
            self._hang_up, self._opened = threading.Event(), time.monotonic()
            try:
                cause = None if stop.is_set() else self._watch()
            except Exception as error:  # noqa: BLE001 - shown as the cause of an offline camera, and tried again
                place = traceback.extract_tb(error.__traceback__)[-1]  # its message might hold the address
                cause = f"failed with {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            finally:
                self._hang_up.set()
            self.health.connected, self.health.connections = False, self.health.connections + 1
            if cause and cause != self.health.cause:
                log.warning("%s: %s", self.camera.name, cause)
            self.health.cause = cause
            pause = 0.5 if self.health.sighted - self._opened > MAX_PAUSE else min(2 * pause, MAX_PAUSE / 2)
            stop.wait(pause)

    def hang_up(self) -> None:
        """End the connection. What is still being judged is stored."""
        self._hang_up.set()

    def _watch(self) -> str | None:
        source = Source(self.camera.name, self.camera.source.kind, self.camera.source.location)
        opener = partial(Connection, self.camera, self._numbered)
        for record in Watcher(source, self._model, self._threshold, self._hang_up, self._see, opener):
            if isinstance(record, Event):
                self._hear(record)
            elif isinstance(record, Summary) and record.error:
                return record.error.removeprefix(f"{source.name}: ")
        return None if self._hang_up.is_set() else "the pictures have stopped"

    def _see(self, frame: Frame | None, people: People, _: float | None) -> None:
        self.health.see(frame, people)
        self._size, self._numbered = people.size, int(people.ids.max(initial=self._numbered))
        self.room.see(frame, people, state := self.health.state)
        if state not in BLIND:
            self._timesheet.add(people, [self.room.zone_at(box) for box in people.xyxy / np.tile(people.size, 2)])
        elif state == "frozen" and time.monotonic() - self._opened > THAW:
            self.hang_up()

    def _hear(self, event: Event) -> None:
        zone, size = self.room.zone_at(np.array(event.box) / np.tile(self._size, 2)), self._size

        def store(db: Db) -> None:
            number = events.add_event(db, event, zone)
            snippets.add_snippet(db, number, event, size)
            if event.label == FALL:
                alerts.raise_alert(db, alerts.Cause("fall", event.source, zone), f"A fall in {zone}", number)
            if event.end_utc and self._words.soils(event.label):
                tallies.soil(db, zone, Activity(event.label, event.confidence), event.end_utc.timestamp())

        self.room.hear(event)
        self.events[event.label] += 1
        self._recorder.put(store)

    def flush(self, floor_seconds: float) -> Change:
        """The change that stores its counts since the last, and the state of its room."""
        tally, people, down = self._timesheet.take(), self.room.everyone(), self.room.down_for(floor_seconds)

        def store(db: Db) -> None:
            tallies.add_tally(db, tally)
            tallies.keep_room(db, self.camera.name, people, down, self._numbered)

        return store
