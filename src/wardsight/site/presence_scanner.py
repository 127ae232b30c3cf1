"""The slow looks that advice needs, for all cameras in turn on one thread, so that no frame waits for them."""

import threading
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from wardsight.core.frame import FPS
from wardsight.perception import person_search
from wardsight.room.activities import ActivityClassifier, ActivitySampler
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.health import WATCHED
from wardsight.site.store import tallies
from wardsight.site.store.writer import StoreWriter

EVERY = 9
"""Seconds between looks at one camera: for people who keep still if it is empty, or else at what someone does."""
SETTLED = 16
"""The same for a room in which every turn of the search has found nobody."""
BUSY = 0.8
"""Seconds of delay at any camera from which the looks wait. Advice then lapses to `defer`, and falls are still seen."""


class PresenceScanner:
    def __init__(self, posts: Sequence[CameraWorker], name: ActivityClassifier | None, recorder: StoreWriter) -> None:
        self._recorder, self._name = recorder, name
        # Spread out, so that the looks do not all come at once.
        self._due = {post: time.monotonic() + EVERY * place / len(posts) for place, post in enumerate(posts)}
        self._doings: dict[CameraWorker, tuple[int, ActivitySampler]] = {}

    def round(self, stop: threading.Event) -> None:
        for post in self._due:
            frame, people = post.room.latest or (None, None)
            if stop.is_set() or not (frame and people and people.utc) or post.health.state != "online":
                continue
            if any(each.health.delay > BUSY for each in self._due if each.health.state in WATCHED):
                return
            if not len(people.ids):
                if (now := time.monotonic()) >= self._due[post]:
                    turns = post.room.next_turn
                    post.room.searched(frame, turns, person_search.suspects(frame.pixels, turns), now)
                    self._due[post] = now + (SETTLED if post.room.searched_all else EVERY)
            elif self._name:
                if self._doings.get(post, (None,))[0] != post.health.connections:  # its ticks have begun anew
                    self._doings[post] = post.health.connections, ActivitySampler(self._name, EVERY * FPS)
                if (doing := self._doings[post][1].glance(frame, people)) and doing.soils:
                    zone = post.room.zone_at(doing.box / np.tile(people.size, 2))
                    self._recorder.put(
                        partial(tallies.soil, zone=zone, activity=doing.activity, time=people.utc.timestamp())
                    )
