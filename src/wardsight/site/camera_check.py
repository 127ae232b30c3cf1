"""A camera check follows someone's walk through a room, and says in plain words what is wrong with the picture."""

import threading
import time
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from wardsight.core import boxes, joints
from wardsight.core.frame import FPS, analysis_size
from wardsight.core.people import ADULT_HEIGHT, People


@dataclass(frozen=True)
class CheckSettings:
    """These limits were set by reasoning, and not fitted to data.

    seconds: the length of a check.
    least_frames: fewer frames, or fewer sightings of people, prove nothing.
    least_rate: the pictures a second on which the built-in model was still trained.
    least_height: in analysed pixels. It is half as much again as the least at which a pose is read.
    edge: a box that ends within this share of the picture's bottom touches it.
    faulty_share: of the frames, so many must have a fault for it to be named.
    poor_share: of the sightings, so many must be too small or cut off.
    upright_share: of a walker's sightings, fewer are upright only if the picture is turned.
    """

    seconds: float = 30.0
    least_frames: int = FPS
    least_rate: float = 5.0
    least_height: float = 75.0
    edge: float = 0.03
    faulty_share: float = 0.1
    poor_share: float = 0.25
    upright_share: float = 0.4


SETTINGS = CheckSettings()

Topic = Literal["picture", "light", "frames", "upright", "size", "feet"]


class Finding(BaseModel):
    """A finding says how one thing stands. What could not be judged is `unknown`, and never `good`."""

    topic: Topic
    verdict: Literal["good", "wrong", "unknown"]
    text: str
    remedy: str | None = None


class CheckReport(BaseModel):
    """This is what a camera check has found so far. It has ended once `seconds_left` is 0."""

    seconds: float
    seconds_left: float
    findings: list[Finding]


class CameraCheck:
    """A CameraCheck counts what one camera's frames show. That camera's thread adds them, and any other may report."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._lock = threading.Lock()
        self._counts = Counter[str]()
        self._last_tick = self._ticks = 0

    def add(self, people: People) -> None:
        """Take the next frame, unless the check is over."""
        if time.monotonic() - self._began > SETTINGS.seconds:
            return
        with self._lock:
            if self._counts["frames"] and people.tick > self._last_tick:  # ticks start again with the pipeline
                self._ticks += people.tick - self._last_tick
                self._counts.update(steps=1, dropped=people.dropped)
            self._last_tick = people.tick
            self._counts.update(_sightings(people), frames=1)
            self._counts[people.fault or "usable"] += 1

    def report(self, outage: str | None = None) -> CheckReport:
        """Return the findings so far. outage: why the camera gives no pictures now, if it gives none."""
        with self._lock:
            counts, seconds = self._counts.copy(), self._ticks / FPS
        left = max(SETTINGS.seconds - (time.monotonic() - self._began), 0)
        findings = [
            _picture(counts, outage, ended=not left),
            _light(counts),
            _frame_rate(counts, seconds),
            _upright(counts),
            _size(counts),
            _feet(counts),
        ]
        return CheckReport(seconds=SETTINGS.seconds, seconds_left=round(left, 1), findings=findings)


def _sightings(people: People) -> dict[str, int]:
    """Count the people in one frame: all, and those who are small, cut off, readable and upright."""
    zoom = analysis_size(*people.size)[0] / people.size[0]
    heights = np.where(people.readable, people.metre * ADULT_HEIGHT, boxes.extent(people.xyxy).max(1)) * zoom
    has_feet = (people.poses[:, joints.ANKLES, 3] >= joints.SEEN).any(1)
    trunks = people.poses[:, joints.HIPS, :2].mean(1) - people.poses[:, joints.SHOULDERS, :2].mean(1)
    masks = {
        "people": np.ones(len(people.ids), bool),
        "small": heights < SETTINGS.least_height,
        "cut": ~has_feet & (people.shares[:, 3] > 1 - SETTINGS.edge),
        "readable": people.readable,
        "upright": people.readable & (trunks[:, 1] > abs(trunks[:, 0])),
    }
    return {name: int(mask.sum()) for name, mask in masks.items()}


def _has(counts: Counter[str], fault: str) -> bool:
    return counts[fault] > SETTINGS.faulty_share * counts["frames"]


def _unknown(topic: Topic, text: str) -> Finding:
    return Finding(topic=topic, verdict="unknown", text=text)


def _good(topic: Topic, text: str) -> Finding:
    return Finding(topic=topic, verdict="good", text=text)


def _wrong(topic: Topic, text: str, remedy: str) -> Finding:
    return Finding(topic=topic, verdict="wrong", text=text, remedy=remedy)


def _picture(counts: Counter[str], outage: str | None, ended: bool) -> Finding:
    if outage or (ended and not counts["frames"]):
        text = f"No pictures come: {outage}." if outage else "No pictures came."
        return _wrong("picture", text, "Check the camera's power and cable, and test its address in Set-up.")
    if not counts["frames"]:
        return _unknown("picture", "Waiting for pictures.")
    if _has(counts, "frozen"):
        return _wrong("picture", "The picture is frozen.", "Restart the camera.")
    if _has(counts, "blank"):
        return _wrong("picture", "The picture is blank.", "Uncover the lens, and point the camera into the room.")
    return _good("picture", "Pictures come.")


def _light(counts: Counter[str]) -> Finding:
    if counts["frames"] < SETTINGS.least_frames or _has(counts, "blank"):
        return _unknown("light", "There is not enough of a picture to judge the light.")
    if _has(counts, "dark"):
        return _wrong("light", "The room is too dark.", "Add a night light, or turn on the camera's infrared mode.")
    return _good("light", "There is enough light now. Check again at night.")


def _frame_rate(counts: Counter[str], seconds: float) -> Finding:
    if seconds < 2:
        return _unknown("frames", "Too few pictures have come to count them.")
    rate, sent = (round(count / seconds, 1) for count in (counts["steps"], counts["steps"] + counts["dropped"]))
    if rate >= SETTINGS.least_rate:
        return _good("frames", f"{rate:g} pictures a second are analysed.")
    remedy = f"Set the camera to {FPS} frames a second or more, and check its network."
    if sent >= SETTINGS.least_rate:
        remedy = "This machine cannot keep up. Use the camera's smaller stream, or give the machine fewer cameras."
    return _wrong("frames", f"Too few frames: only {rate:g} a second are analysed.", remedy)


def _upright(counts: Counter[str]) -> Finding:
    enough = counts["readable"] >= SETTINGS.least_frames
    if _has(counts, "turned") or (enough and counts["upright"] < SETTINGS.upright_share * counts["readable"]):
        remedy = "In Set-up, turn the picture until the drawing is upright. If it is, check again with nobody lying."
        return _wrong("upright", "The picture seems to be turned.", remedy)
    if not enough:
        return _unknown("upright", "Nobody has been seen well enough to tell whether the picture is upright.")
    return _good("upright", "The picture is upright.")


def _size(counts: Counter[str]) -> Finding:
    if counts["people"] < SETTINGS.least_frames:
        return _unknown("size", "Nobody has been seen. If someone did walk, they may be too small to be found.")
    if (share := counts["small"] / counts["people"]) > SETTINGS.poor_share:
        remedy = "Move the camera closer, zoom in, or use a larger stream."
        return _wrong("size", f"People are too small, {share:.0%} of the time.", remedy)
    return _good("size", "People are large enough.")


def _feet(counts: Counter[str]) -> Finding:
    if counts["people"] < SETTINGS.least_frames:
        return _unknown("feet", "Nobody has been seen, so it is not known whether feet are in view.")
    if (share := counts["cut"] / counts["people"]) > SETTINGS.poor_share:
        remedy = "Tilt the camera down or move it back, so that someone on the floor would be in the picture."
        return _wrong("feet", f"Feet are cut off, {share:.0%} of the time.", remedy)
    return _good("feet", "Feet are within the picture.")
