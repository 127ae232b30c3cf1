"""The annotated video has boxes, skeletons and events drawn on it. It holds camera pictures, so it is opt-in."""

from collections import deque
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from wardsight.actions.bouts import LONGEST
from wardsight.core import joints
from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS, Frame, analysis_size
from wardsight.core.people import People
from wardsight.core.records import Event

DELAY = LONGEST + 6 * FPS
"""Frames wait for this many ticks, compressed, since an event is known only after its end."""

# The colours are RGB.
_CALM = (70, 200, 160)
_ACTING = (255, 90, 70)
_UNREADABLE = (170, 170, 170)
_BONE = (255, 255, 255)


class AnnotatedVideo:
    """An AnnotatedVideo writes one source's annotated MP4 file, `DELAY` ticks behind the frames that it gets."""

    def __init__(self, path: Path) -> None:
        # Fragments keep the file playable if the process is killed.
        self._container = av.open(
            f"file:{path}", "w", "mp4", container_options={"movflags": "frag_keyframe+empty_moov"}
        )
        self._stream: av.VideoStream | None = None
        self._waiting: deque[tuple[Pixels, People]] = deque()
        self._events: list[Event] = []

    def add(self, frame: Frame | None, people: People) -> None:
        """Queue a frame with its people. A track file has no frames, so its people are drawn on black."""
        pixels = frame.pixels if frame else np.zeros((*analysis_size(*people.size)[::-1], 3), np.uint8)
        self._waiting.append((np.asarray(cv2.imencode(".jpg", pixels)[1]), people))
        while self._waiting[0][1].tick < people.tick - DELAY:
            self._write(*self._waiting.popleft())

    def mark(self, event: Event) -> None:
        """Have an event drawn on those of its frames that are not yet written."""
        self._events.append(event)

    def close(self) -> None:
        """Write the frames that still wait, and complete the file."""
        while self._waiting:
            self._write(*self._waiting.popleft())
        if self._stream:
            self._container.mux(self._stream.encode())
        self._container.close()

    def _write(self, jpeg: Pixels, people: People) -> None:
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        now = people.tick / FPS
        self._events = [event for event in self._events if event.end > now]
        _draw(pixels, people, {event.person: event for event in self._events if event.start <= now})
        if self._stream is None:
            self._stream = self._container.add_stream("libx264", FPS, {"preset": "veryfast", "g": "50", "bf": "0"})
            self._stream.cctx.height, self._stream.cctx.width = (side + side % 2 for side in pixels.shape[:2])
        picture = av.VideoFrame.from_ndarray(pixels, "rgb24")
        picture.pts = people.tick
        picture.time_base = Fraction(1, FPS)
        self._container.mux(self._stream.encode(picture))


def _draw(pixels: Pixels, people: People, acting: dict[int | None, Event]) -> None:
    """Draw the people on a picture, in place.

    acting: the event in progress, by person. The key None holds that of the whole picture, or of someone untracked.
    """
    zoom = pixels.shape[1] / people.size[0]
    thickness = 1 + pixels.shape[1] // 800
    if whole := acting.get(None):
        x1, y1, x2, y2 = (int(side * zoom) for side in whole.box)
        cv2.rectangle(pixels, (x1, y1), (x2, y2), _ACTING, thickness)
        cv2.putText(
            pixels, whole.label, (4, 18 * thickness), cv2.FONT_HERSHEY_SIMPLEX, 0.6 * thickness, _ACTING, thickness
        )
    for person, box, pose, readable in zip(people.ids, people.xyxy, people.poses, people.readable, strict=True):
        event = acting.get(person)
        x1, y1, x2, y2 = (box * zoom).astype(int).tolist()
        colour = _ACTING if event else _CALM if readable else _UNREADABLE
        bones = [
            (bone[:, :2] * zoom).astype(np.int32) for bone in pose[joints.BONES, :] if bone[:, 3].min() >= joints.SEEN
        ]
        cv2.polylines(pixels, bones, False, _BONE, thickness, cv2.LINE_AA)
        cv2.rectangle(pixels, (x1, y1), (x2, y2), colour, thickness)
        text = f"{person} {event.label} {event.confidence:.0%}" if event else str(person)
        cv2.putText(pixels, text, (x1, max(y1 - 4, 14)), cv2.FONT_HERSHEY_SIMPLEX, 0.5 * thickness, colour, thickness)
