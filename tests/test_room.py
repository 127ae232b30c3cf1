"""A room's advice and its floor alert, on a clock of the test's own."""

from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception.detector import Detections
from wardsight.site import room
from wardsight.site.config import Camera

LYING, STANDING = [20, 70, 60, 85], [30, 20, 45, 85]
BED = {"name": "Bed", "polygon": [(0, 0.5), (0.7, 0.5), (0.7, 1), (0, 1)], "bed": True}


class Scene:
    def __init__(self, monkeypatch, people=(), down=(), **settings):
        self.tick, self.room = 0, room.Room(Camera(name="Hall", source=0, **settings), people, down)
        monkeypatch.setattr(room, "time", SimpleNamespace(monotonic=lambda: self.tick / 10))

    def play(self, seconds, *boxes, state="online", suspects=(), searching=True):
        for _ in range(seconds * 10):
            self.tick += 1
            frame = Frame(np.zeros((100, 100, 3), np.uint8), self.tick, self.tick, (100, 100), datetime.now(UTC))
            people = People.without_poses(frame, range(1, len(boxes) + 1), np.reshape(boxes, (-1, 4)))
            self.room.see(frame, replace(people, metre=people.metre * 0), state)
            if searching and not boxes and not self.tick % 90:
                found = Detections(np.reshape(suspects, (-1, 4)), np.full(len(suspects), 0.95))
                self.room.searched(frame, self.room.next_turn, found, self.tick / 10)
        now = self.room.situation(state)
        return not (now.people or now.lost or now.doubt)

    @property
    def down(self):
        return set(map(self.room.zone_at, self.room.down_for(30)))


@pytest.mark.parametrize("upset", [{"state": "overloaded"}, {"state": "dark"}, {"suspects": [STANDING]}])
def test_a_robot_needs_30_clear_seconds_at_the_start_and_after_any_upset(monkeypatch, upset):
    scene = Scene(monkeypatch)
    assert [scene.play(29), scene.play(2), scene.play(9, **upset)] == [False, True, False]
    assert [scene.play(24), scene.play(16)] == [False, True]


def test_a_break_in_the_pictures_or_in_the_search_means_waiting(monkeypatch):
    scene = Scene(monkeypatch)
    assert [scene.play(40), scene.play(45, searching=False), scene.play(30)] == [True, False, True]
    scene.tick += 20
    assert [scene.play(0), scene.play(5)] == [False, False]


def test_someone_lost_before_a_restart_counts_until_the_room_is_checked(monkeypatch):
    scene = Scene(monkeypatch, people=[np.array(STANDING) / 100])
    assert not scene.play(60)
    scene.room.checked()
    assert scene.play(1)


def test_a_visitor_elsewhere_is_not_the_one_who_was_lost(monkeypatch):
    scene = Scene(monkeypatch, people=[np.array([0.8, 0.2, 0.9, 0.9])])
    scene.play(2, STANDING)
    assert scene.room.situation("online").lost == 1


def test_someone_down_stays_so_through_a_restart_and_a_passer_by(monkeypatch):
    scene = Scene(monkeypatch, people=[np.array(LYING) / 100] * 2, down=[np.array(LYING) / 100])
    assert scene.down
    scene.play(1, STANDING), scene.play(60)
    assert scene.down


def test_30_seconds_on_the_floor_count_even_if_the_tracker_loses_them(monkeypatch):
    scene = Scene(monkeypatch)
    scene.play(5, LYING), scene.play(1, STANDING), scene.play(5, LYING), scene.play(18)
    assert not scene.down
    scene.play(2)
    assert scene.down == {"Hall"}
    scene.play(3, STANDING)
    assert not scene.down


@pytest.mark.parametrize(("zones", "down"), [([], {"Hall"}), ([BED], set())])
def test_someone_never_tracked_is_found_on_the_floor_but_not_in_bed(monkeypatch, zones, down):
    scene = Scene(monkeypatch, zones=zones)
    scene.play(50, suspects=[LYING])
    assert scene.down == down
