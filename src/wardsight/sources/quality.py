"""This module decides whether a camera's pictures are usable, which means that people can be found in them."""

from dataclasses import dataclass, replace

import cv2

from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS, Fault, Frame
from wardsight.sources.blankness import BareBackground, is_blank
from wardsight.sources.darkness import is_dark, without_bars
from wardsight.sources.frame_rate import FrameRateMonitor
from wardsight.sources.freeze import FreezeDetector
from wardsight.sources.miniature import Miniature


@dataclass(frozen=True)
class QualitySettings:
    """These numbers say how often light and detail are judged, which costs more than the other checks. Times are ticks.

    interval: the usual time between judgements.
    close_interval, close_for: for `close_for` after a blank picture, the shorter time, to catch whatever crosses it.
    brightness_change: a change of the mean grey level by this share is judged at once.
    strictness: how much more light or detail ends a fault than began it, so that it does not flicker.
    smallest_side: a picture with fewer pixels across is blank.
    """

    interval: int = FPS
    close_interval: int = 2
    close_for: int = 10 * FPS
    brightness_change: float = 0.1
    strictness: float = 1.2
    smallest_side: int = 48


SETTINGS = QualitySettings()


def fault_in(pixels: Pixels) -> Fault | None:
    """Return why a single (height, width, 3) RGB picture is not usable, or None if it is."""
    frame = Frame(pixels, 0, 1, (pixels.shape[1], pixels.shape[0]))
    return _fault(Miniature.of(frame.grey), frame.shape, None)


def cut_short(pixels: Pixels) -> bool:
    """Return whether a JPEG's data ended early. Its decoder fills the rest with one grey, and reports no error."""
    return bool((pixels[-1] == 128).all())


def _fault(miniature: Miniature, shape: tuple[int, ...], previous: Fault | None) -> Fault | None:
    picture = without_bars(miniature)
    if is_dark(picture, SETTINGS.strictness if previous == "dark" else 1):
        return "dark"
    too_small = min(shape[:2]) < SETTINGS.smallest_side
    return "blank" if too_small or is_blank(picture, SETTINGS.strictness if previous == "blank" else 1) else None


class ImageQuality:
    """This follows one source's frames, through any reconnections, and says what is wrong with each."""

    def __init__(self) -> None:
        self._freeze, self._frame_rate, self._background = FreezeDetector(), FrameRateMonitor(), BareBackground()
        self._picture_fault: Fault | None = None
        self._brightness = 0.0
        self._next_judgement = self._closely_until = 0

    @property
    def shown_live(self) -> bool:
        """This is True while a proof holds that the pictures are live, from movement or from sensor noise."""
        return self._freeze.proof_age is not None

    def checked(self, frame: Frame) -> Frame:
        """Take the next frame, and return it with `fault`, `proof_age` and `frozen_for` set."""
        fault = self.update(frame)
        frozen_for = self._freeze.frozen_for if fault == "frozen" else 0
        return replace(frame, fault=fault, proof_age=self._freeze.proof_age, frozen_for=frozen_for)

    def update(self, frame: Frame) -> Fault | None:
        """Take the next frame, and return why it is not usable, or None if it is."""
        grey = frame.grey
        frozen, slow = self._freeze.update(frame, grey), self._frame_rate.update(frame.tick)
        brightness = cv2.mean(grey[::8])[0]
        relit = abs(brightness - self._brightness) > SETTINGS.brightness_change * self._brightness + 1
        if relit or frame.tick >= self._next_judgement:
            self._brightness = brightness
            self._judge(frame, grey)
        return self._picture_fault or ("frozen" if frozen else "slow" if slow else None)

    def _judge(self, frame: Frame, grey: Pixels) -> None:
        miniature = Miniature.of(grey)
        fault = _fault(miniature, frame.shape, self._picture_fault)
        if fault == "blank" and self._background.note_blank(miniature.cells):
            fault = None
        elif fault == "blank":
            self._closely_until = frame.tick + SETTINGS.close_for
        elif fault is None:
            self._background.note_detailed(miniature.cells)
        self._picture_fault = fault
        closely = frame.tick < self._closely_until
        self._next_judgement = frame.tick + (SETTINGS.close_interval if closely else SETTINGS.interval)
