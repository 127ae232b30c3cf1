"""The camera check's findings, and the line drawing."""

import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from wardsight.core import joints
from wardsight.core.people import People
from wardsight.site.camera_check import CameraCheck
from wardsight.site.setup.line_drawing import line_drawing
from wardsight.sources.masking import Masker


def walker(tick, height=240, feet=400, lying=False):
    pose = np.zeros((33, 4))
    for part, share in (joints.SHOULDERS, 0.8), (joints.HIPS, 0.5), (joints.ANKLES, 0):
        x, y = (300 + share * height, feet) if lying else (300, feet - share * height)
        pose[part] = x, y, 0, y < 480
    box = np.array([[280, feet - height, 320, min(feet, 480)]], float)
    return People(tick, tick, (640, 480), np.array([1]), box, pose[None], np.array([height / 1.7]))


def findings(frames, outage=None):
    check = CameraCheck()
    for people in frames:
        check.add(people)
    return {each.topic: each for each in check.report(outage).findings}


@pytest.mark.parametrize(
    ("frames", "wrong", "words"),
    [
        ([walker(tick) for tick in range(50)], None, ""),
        ([walker(tick, height=60) for tick in range(50)], "size", "too small"),
        ([walker(tick, feet=540) for tick in range(50)], "feet", "cut off"),
        ([walker(tick, lying=True) for tick in range(50)], "upright", "turned"),
        ([replace(walker(tick), fault="turned") for tick in range(50)], "upright", "turned"),
        ([replace(walker(tick), fault="dark") for tick in range(50)], "light", "too dark"),
        ([replace(walker(tick), fault="frozen") for tick in range(50)], "picture", "frozen"),
        ([walker(tick) for tick in range(0, 60, 3)], "frames", "Set the camera to 10"),
        ([replace(walker(tick), dropped=2) for tick in range(0, 60, 3)], "frames", "cannot keep up"),
    ],
)
def test_each_fault_is_named_and_no_other(frames, wrong, words):
    found = {topic: each for topic, each in findings(frames).items() if each.verdict != "good"}
    assert {topic: each.verdict for topic, each in found.items()} == ({wrong: "wrong"} if wrong else {})
    assert words in " ".join(each.text + each.remedy for each in found.values())


def test_what_was_not_seen_is_unknown_and_never_good():
    empty = findings(walker(tick).nobody() for tick in range(50))
    assert [topic for topic, each in empty.items() if each.verdict == "unknown"] == ["upright", "size", "feet"]
    dead = findings([], "Connection refused")
    assert [each.verdict for each in dead.values()] == ["wrong", *["unknown"] * 5]


def test_a_drawing_has_furniture_and_nothing_of_masked_parts_or_people():
    picture = np.full((360, 480, 3), 60, np.uint8)
    for left in (40, 200, 360):
        cv2.rectangle(picture, (left, 100), (left + 80, 260), (220, 220, 220), -1)
    masked = Masker([[(0.375, 0), (0.625, 0), (0.625, 1), (0.375, 1)]]).paint(picture)
    drawing = line_drawing(masked, np.array([[0.74, 0.26, 0.93, 0.74]]))
    across = np.array(re.findall(r"(\d+),", drawing.path), int)
    assert (drawing.width, drawing.height) == (480, 360)
    assert {round(x / 20) * 20 for x in across} == {40, 120, 180, 300}  # the first box, and the mask's own edges
