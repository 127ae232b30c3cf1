"""This module decides whether a camera's pictures are still live."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS, Frame
from wardsight.sources.changes import SETTINGS as CHANGES
from wardsight.sources.changes import is_noisy, quarter_size, repeated_share, visible_change


@dataclass(frozen=True)
class FreezeSettings:
    """These numbers say when a picture is frozen. They were chosen on the encodings in `benchmarks/quality.py`.

    Times are ticks, and do not count outages.

    frozen_after: the time with no sign of life after which repeated key frames show a frozen picture. An encoder's
        rate control also settles within this time, so fainter signs of life must outlast it.
    longest_key_interval: the time after which a picture is frozen if no new key frame has come either. Cameras that
        save bandwidth send one at least every minute.
    longest_step: a longer step between frames is an outage.
    noise_frames, noisy_frames: noise is a sign of life if more than `noisy_frames`, a share, of so many frames show it.
    moving_frames: so many small changes within a second are movement. A clock makes one, or two at most.
    repeated_share: a key frame repeats an earlier one if this share of its blocks do.
    repeated_share_with_caption: the share that suffices, in two key frames, under a ticking caption. Each block is
        predicted from those above and to its left, so a new digit alters the rounding of most blocks after it.
    remembered_key_frames: how many earlier key frames are kept.
    """

    frozen_after: int = 10 * FPS
    longest_key_interval: int = 75 * FPS
    longest_step: int = 2 * FPS
    noise_frames: int = 2 * FPS
    noisy_frames: float = 0.4
    moving_frames: int = 3
    repeated_share: float = 0.5
    repeated_share_with_caption: float = 0.025
    remembered_key_frames: int = 4


SETTINGS = FreezeSettings()


class FreezeDetector:
    """A detector follows one source's frames, and looks for three signs of life.

    They are movement other than a caption's, sensor noise from frame to frame, and a run of key frames that differ.
    The last is all that a still room shows if its camera skips everything between key frames. Such a room and a frozen
    picture look the same until a key frame comes, so the detector waits for one.

    frozen: True from when the picture is known to be frozen until the next sign of life.
    """

    def __init__(self) -> None:
        self.frozen = False
        self._proven = False
        self._previous_tick, self._after_key_frame = 0, False
        self._grey: Pixels = np.zeros((0, 0), np.uint8)
        self._now = 0
        self._alive_at = self._new_key_frame_at = self._connected_at = 0
        self._movement, self._noise, self._key_frames = _Movement(), _Noise(), _KeyFrames()

    @property
    def shown_live(self) -> bool:
        """This is True once the pictures have given proof of being live, unless they have frozen since."""
        return not self.frozen and (self._proven or self._noise.frequent)

    def update(self, frame: Frame, grey: Pixels) -> bool:
        """Take the next frame with its `grey`, and return whether the picture is frozen."""
        previous_grey = self._grey
        step = frame.tick - self._previous_tick if previous_grey.size else 0
        self._previous_tick, self._grey = frame.tick, grey
        if step > SETTINGS.longest_step:
            self._connected_at = self._now
            self._key_frames.restart(self._now)
        else:
            self._now += max(step, 0)
        if grey.shape != previous_grey.shape:
            self._movement, self._noise, self._key_frames = _Movement(), _Noise(), _KeyFrames()
            self._key_frames.restart(self._now)
            previous_grey = grey

        # Where every frame is a key frame, as in Motion JPEG, noise and movement show in them as in any others.
        lone_key_frame = frame.keyframe and not (self._after_key_frame and step <= SETTINGS.longest_step)
        self._after_key_frame = frame.keyframe
        if self._shows_life(grey, previous_grey, lone_key_frame):
            self.frozen, self._alive_at = False, self._now
            self._key_frames.restart(self._now)
            self._key_frames.repeats = 0
        if frame.keyframe and (lone_key_frame or self._now - self._alive_at >= SETTINGS.frozen_after):
            self._compare_key_frame(grey)

        still_for = self._now - self._alive_at
        repeating = still_for >= SETTINGS.frozen_after and self._key_frames.repeats >= 2
        overdue = min(still_for, self._now - self._new_key_frame_at) >= SETTINGS.longest_key_interval
        if repeating or overdue:
            self.frozen, self._proven = True, False
        return self.frozen

    def _shows_life(self, grey: Pixels, previous_grey: Pixels, lone_key_frame: bool) -> bool:
        """Look for noise and movement, and note whether they are proof."""
        settled = self._now - self._connected_at >= SETTINGS.frozen_after
        if not lone_key_frame:
            self._noise.update(grey, previous_grey)
        # An encoder that starts again on a frozen picture refines it for a while, which looks like noise.
        noisy = (self._noise.constant and settled) if self.frozen else self._noise.frequent
        self._proven |= noisy and settled
        if noisy and self._proven:
            self._movement.forget()
            return True
        moved = self._movement.update(grey, self._now, lone_key_frame)
        self._proven |= moved
        return noisy or moved

    def _compare_key_frame(self, grey: Pixels) -> None:
        has_caption = self._movement.changed_since(self._now - 2 * FPS)
        if self._key_frames.is_new(grey, self._now, has_caption, self.frozen):
            self._new_key_frame_at = self._now
            if self._key_frames.run_is_proof(self._now):
                self.frozen, self._proven, self._alive_at = False, True, self._now
                self._key_frames.repeats = 0


class _Noise:
    """This records which of the latest frames showed sensor noise."""

    def __init__(self) -> None:
        self._noisy: deque[bool] = deque(maxlen=SETTINGS.noise_frames)
        self._checksums: deque[float] = deque(maxlen=FPS)

    def update(self, grey: Pixels, previous_grey: Pixels) -> None:
        # An encoder that is fed one picture may go round a few renderings of it.
        checksum = cv2.norm(grey, cv2.NORM_L2SQR)
        self._noisy.append(checksum not in self._checksums and is_noisy(previous_grey, grey))
        self._checksums.append(checksum)

    @property
    def frequent(self) -> bool:
        return sum(self._noisy) > SETTINGS.noisy_frames * SETTINGS.noise_frames

    @property
    def constant(self) -> bool:
        return sum(self._noisy) == SETTINGS.noise_frames


class _Movement:
    """This tells movement from a ticking caption, by comparing each frame with the last one that differed visibly."""

    def __init__(self) -> None:
        self._reference: tuple[Pixels, Pixels] | None = None
        self._small_changes: deque[int] = deque(maxlen=SETTINGS.moving_frames)
        self._changed_at: int | None = None

    def forget(self) -> None:
        self._reference = None

    def changed_since(self, tick: int) -> bool:
        return self._changed_at is not None and self._changed_at >= tick

    def update(self, grey: Pixels, now: int, lone_key_frame: bool) -> bool:
        if self._reference is None:
            self._reference = grey, quarter_size(grey)
            return False
        before, small_before = self._reference
        if cv2.norm(grey, before, cv2.NORM_INF) <= CHANGES.visible:
            return False
        small = quarter_size(grey)
        change = visible_change(before, grey, small_before, small)
        if change or lone_key_frame:
            self._reference = grey, small
        if change:
            self._changed_at = now
        if lone_key_frame:  # All of it is encoded afresh, so only a gross change is not the encoder's.
            return change == "large" and bool(np.mean(cv2.absdiff(small, small_before) > 2 * CHANGES.visible) > 0.02)
        if change == "small":
            self._small_changes.append(now)
            return len(self._small_changes) == SETTINGS.moving_frames and now - self._small_changes[0] <= FPS
        return change == "large"


class _KeyFrames:
    """This compares key frames with earlier ones.

    repeats: the evidence of a frozen picture. A plain repeat counts 2, and one that a caption obscures counts 1.
    """

    def __init__(self) -> None:
        self.repeats = 0
        self._earlier: deque[Pixels] = deque(maxlen=SETTINGS.remembered_key_frames)
        self._run = self._run_began = 0

    def restart(self, now: int) -> None:
        """Begin a new run of key frames that differ."""
        self._run, self._run_began = 0, now

    def run_is_proof(self, now: int) -> bool:
        """One new key frame is no proof, since an encoder gives its first two different qualities."""
        return self._run >= 2 and now - self._run_began >= SETTINGS.frozen_after

    def is_new(self, grey: Pixels, now: int, has_caption: bool, frozen: bool) -> bool:
        # A short clip that is played in a loop repeats its older key frames, so those count only if there is a cause.
        earlier = list(self._earlier) if has_caption or frozen else list(self._earlier)[-1:]
        self._earlier.append(grey)
        if not earlier:
            return False
        share = repeated_share(grey, earlier)
        if share < (SETTINGS.repeated_share_with_caption if has_caption else SETTINGS.repeated_share):
            self._run += 1
            return True
        self.repeats += 2 if share >= SETTINGS.repeated_share else 1
        self.restart(now)
        return False
