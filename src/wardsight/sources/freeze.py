"""This module decides whether a camera's pictures are still live."""

import math
from collections import deque
from dataclasses import dataclass

import cv2

from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS, Frame
from wardsight.sources import changes


@dataclass(frozen=True)
class FreezeSettings:
    """These numbers say when a picture is frozen. They were chosen on encodings of five training pictures.

    `benchmarks/quality.py` checks them on others. Times are ticks, and do not count outages.

    frozen_after: the time with no sign of life after which repeated key frames show a frozen picture. An encoder's
        rate control also settles within this time, so a run of new key frames must outlast it.
    longest_key_interval: the time after which a picture is frozen if no new key frame has come either. Cameras that
        save bandwidth send one at least every minute.
    longest_step: a longer step between frames is an outage.
    faint_noise, strong_noise: the shares of a frame's pixels that such noise changes. An encoder that is short of bits
        imitates faint noise for good, by refining each key frame, so that counts only while key frames differ.
    noise_frames, noisy_share: noise is a sign of life while over this share of so many frames show it.
    lasting_noise: an encoder that starts on a frozen picture refines it, which looks like noise for less than this.
    proof_lasts: how long movement or noise shows that the picture is still live.
    rest: after a plain sign of life, frames are not examined for this long, which saves most of the work.
    moving_frames: so many small changes within a second are movement. A clock makes one, or two at most.
    caption_interval: a small change within this time, with no movement, is taken for a caption's.
    repeated_areas: a key frame plainly repeats an earlier one if this share of its areas do.
    repeated_blocks: the share of blocks that suffices, in two key frames, under a ticking caption. Each block is
        predicted from those above and to its left, so a new digit alters the rounding of most blocks after it.
    remembered_key_frames: how many earlier key frames are kept.
    new_key_frames: how many in a row are proof of life. An encoder gives its first two different qualities, so one is
        not enough. A frozen picture needs one more, since a reconnection may start the encoder again.
    """

    frozen_after: int = 10 * FPS
    longest_key_interval: int = 75 * FPS
    longest_step: int = 2 * FPS
    faint_noise: float = 0.004
    strong_noise: float = 0.05
    noise_frames: int = 2 * FPS
    noisy_share: float = 0.4
    lasting_noise: int = 5 * FPS
    proof_lasts: int = 5 * FPS
    rest: int = FPS
    moving_frames: int = 3
    caption_interval: int = 2 * FPS
    repeated_areas: float = 0.3
    repeated_blocks: float = 0.1
    remembered_key_frames: int = 5
    new_key_frames: int = 2


SETTINGS = FreezeSettings()


class FreezeDetector:
    """A detector follows one source's frames, and looks for three signs of life.

    They are movement other than a caption's, sensor noise from frame to frame, and a run of key frames that differ.
    The last is all that a still room shows if its camera skips everything between key frames. Such a room and a frozen
    picture look the same until a key frame comes, so the detector waits for one. Meanwhile the picture is neither
    frozen nor proven live.

    frozen: True from when the picture is known to be frozen until it gives proof of life.
    """

    def __init__(self) -> None:
        self.frozen = False
        self._previous_tick: int | None = None
        self._previous_was_key = False
        self._shape: tuple[int, ...] = ()
        self._now = self._alive_at = self._new_key_frame_at = self._noisy_at = self._rest_until = 0
        self._changed_at: int | None = None  # the last movement or noise that was proof of life
        self._noise, self._movement, self._key_frames = _Noise(), _Movement(), _KeyFrames(0)

    @property
    def frozen_for(self) -> int:
        """This is the ticks since a frozen picture's last sign of life, and 0 for any other picture."""
        return self._now - self._alive_at if self.frozen else 0

    @property
    def proof_age(self) -> int | None:
        """The picture is proven to have been live within so many ticks. It is None if no proof still holds."""
        if self.frozen:
            return None
        if self._changed_at is not None and self._now - self._changed_at <= SETTINGS.proof_lasts:
            return self._now - self._changed_at
        # Noise that stops is a sign of freezing, which only later key frames outweigh.
        live_after = self._key_frames.live_after
        return None if live_after is None or live_after < self._noisy_at else self._now - live_after

    def update(self, frame: Frame, grey: Pixels) -> bool:
        """Take the next frame with its `grey`, and return whether the picture is frozen."""
        step = 0 if self._previous_tick is None else frame.tick - self._previous_tick
        after_outage = step > SETTINGS.longest_step
        if not after_outage:
            self._now += step
        if grey.shape != self._shape:
            self._shape = grey.shape
            self._noise, self._movement, self._key_frames = _Noise(), _Movement(), _KeyFrames(self._now)
        # Where every frame is a key frame, as in Motion JPEG, noise and movement show in them as in any others.
        lone_key_frame = frame.keyframe and (after_outage or not self._previous_was_key)
        self._previous_tick, self._previous_was_key = frame.tick, frame.keyframe

        if self._now < self._rest_until:
            self._noise.skip(grey)
            if lone_key_frame:
                self._key_frames.remember(grey, self._now)
                self._movement.forget()
            return False

        self._look_for_life(grey, lone_key_frame)
        if lone_key_frame or (frame.keyframe and self._now - max(self._alive_at, self._key_frames.latest_at) >= FPS):
            self._compare_key_frame(grey)

        still_for = self._now - self._alive_at
        repeating = still_for >= SETTINGS.frozen_after and self._key_frames.repeating
        overdue = min(still_for, self._now - self._new_key_frame_at) >= SETTINGS.longest_key_interval
        if repeating or overdue:
            self.frozen, self._changed_at = True, None
        return self.frozen

    def _look_for_life(self, grey: Pixels, lone_key_frame: bool) -> None:
        self._noise.update(grey, self._now, lone_key_frame, trust_faint=not self._key_frames.repeating_under_caption)
        plainly_noisy = self._noise.lasting and self._noise.strong
        if plainly_noisy:
            self._movement.forget()  # Looking for movement costs more, and could add nothing.
        moved = not plainly_noisy and self._movement.update(grey, self._now, lone_key_frame)
        if moved or plainly_noisy:
            self._rest_until = self._now + SETTINGS.rest
        lasting_noise = self._noise.in_last_frame and self._noise.lasting
        if not (moved or lasting_noise or (self._noise.in_last_frame and not self.frozen)):
            return
        if lasting_noise:
            self._noisy_at = self._now
        # Brief noise may be the refining of a key frame, so it proves life only at the start, or by renewing a proof.
        if moved or lasting_noise or self._now - (self._changed_at or 0) <= SETTINGS.proof_lasts:
            self._changed_at = self._now
        self._note_life(self._now)

    def _compare_key_frame(self, grey: Pixels) -> None:
        has_caption, previous_at = self._movement.has_caption(self._now), self._key_frames.latest_at
        if not self._key_frames.is_new(grey, self._now, has_caption, self.frozen):
            return
        self._new_key_frame_at = self._now
        if self._key_frames.run_is_proof(self._now, self.frozen):
            self._note_life(previous_at)  # It may have stopped at any time since the key frame that it differs from.

    def _note_life(self, when: int) -> None:
        self.frozen, self._alive_at = False, max(self._alive_at, when)
        self._key_frames.forget_repeats()


class _Noise:
    """This follows sensor noise from frame to frame.

    present: True while enough of the latest frames show it.
    in_last_frame: True if it is present, and the last frame is among those that show it.
    strong: True if the last frame showed strong noise, as enough of the others did.
    lasting: True once it has been present for longer than an encoder could imitate it.
    """

    def __init__(self) -> None:
        self.present = self.in_last_frame = self.strong = self.lasting = False
        self._previous: Pixels | None = None
        self._shares: deque[float] = deque(maxlen=SETTINGS.noise_frames)
        self._checksums: deque[float] = deque(maxlen=FPS)
        self._absent_at = 0

    def update(self, grey: Pixels, now: int, lone_key_frame: bool, trust_faint: bool) -> None:
        """Take the next frame."""
        previous, self._previous = self._previous, grey
        if previous is None or lone_key_frame:
            self.in_last_frame = False
            return
        # An encoder that is fed one picture may go round a few renderings of it.
        checksum = cv2.norm(grey, cv2.NORM_L2SQR)
        self._shares.append(0 if checksum in self._checksums else changes.noise_share(previous, grey))
        self._checksums.append(checksum)
        often_strong = self._often_over(SETTINGS.strong_noise)
        self.strong = often_strong and self._shares[-1] > SETTINGS.strong_noise
        self.present = often_strong or (trust_faint and self._often_over(SETTINGS.faint_noise))
        self.in_last_frame = self.present and self._shares[-1] > SETTINGS.faint_noise
        if not self.present:
            self._absent_at = now
        self.lasting = now - self._absent_at >= SETTINGS.lasting_noise

    def skip(self, grey: Pixels) -> None:
        """Take the next frame without examining it."""
        self._previous = grey

    def _often_over(self, least: float) -> bool:
        return sum(share > least for share in self._shares) > SETTINGS.noisy_share * SETTINGS.noise_frames


class _Movement:
    """This tells movement from a ticking caption, by comparing each frame with the last one that differed visibly."""

    def __init__(self) -> None:
        self._reference: changes.Reference | None = None
        self._small_changes: deque[int] = deque(maxlen=SETTINGS.moving_frames)
        self._changed_at = self._moved_at = -math.inf

    def forget(self) -> None:
        """Drop the picture that frames are compared with, before some are skipped."""
        self._reference = None

    def has_caption(self, now: int) -> bool:
        """Return whether something has changed lately, and nothing has moved."""
        return now - self._changed_at <= SETTINGS.caption_interval < now - self._moved_at

    def update(self, grey: Pixels, now: int, lone_key_frame: bool) -> bool:
        """Take the next frame, and return whether something is moving."""
        reference = self._reference
        if reference is None or lone_key_frame:
            self._reference = changes.Reference(grey)
            # All of a key frame is encoded afresh, so only a gross change is not the encoder's.
            return reference is not None and reference.differs_grossly(self._reference)
        if reference.is_close_to(grey):
            return False
        latest = changes.Reference(grey)
        change = reference.change_to(latest)
        if change:
            self._reference, self._changed_at = latest, now
        if change == "small":
            self._small_changes.append(now)
        frequent = len(self._small_changes) == SETTINGS.moving_frames and now - self._small_changes[0] <= FPS
        moving = change == "large" or (change == "small" and frequent)
        if moving:
            self._moved_at = now
        return moving


class _KeyFrames:
    """This compares key frames with earlier ones.

    latest_at: when the last one was compared.
    """

    def __init__(self, now: int) -> None:
        self.latest_at = self._run_began = now
        self._earlier: deque[Pixels] = deque(maxlen=SETTINGS.remembered_key_frames)
        self._times: deque[int] = deque(maxlen=SETTINGS.frozen_after + SETTINGS.new_key_frames)
        self._run = self._plain_repeats = self._obscured_repeats = self._captioned_repeats = 0

    @property
    def live_after(self) -> int | None:
        """This is the last key frame's time since which enough new ones have come, with no repeat, to prove life."""
        if self._run < SETTINGS.new_key_frames:
            return None
        earlier = list(self._times)[: -SETTINGS.new_key_frames]
        latest = self.latest_at - SETTINGS.frozen_after
        return max((time for time in earlier if self._run_began <= time <= latest), default=None)

    @property
    def repeating_under_caption(self) -> bool:
        """This is True if the last two repeated under a caption, but not wholly, as those of a looped clip do."""
        return self._captioned_repeats >= 2

    @property
    def repeating(self) -> bool:
        """This is True after one plain repeat, or two that a caption obscured."""
        return self._plain_repeats >= 1 or self._obscured_repeats >= 2

    def forget_repeats(self) -> None:
        """Start counting repeats again, after a sign of life."""
        self._plain_repeats = self._obscured_repeats = 0

    def run_is_proof(self, now: int, frozen: bool) -> bool:
        """Return whether the new key frames since the last repeat are too many to be an encoder's doing."""
        needed = SETTINGS.new_key_frames + (1 if frozen else 0)
        return self._run >= needed and now - self._run_began >= SETTINGS.frozen_after

    def remember(self, grey: Pixels, now: int) -> None:
        """Keep a key frame for later ones to be compared with."""
        self._earlier.append(grey)
        self._times.append(now)
        self.latest_at = now

    def is_new(self, grey: Pixels, now: int, has_caption: bool, frozen: bool) -> bool:
        """Take the next key frame, and return whether it differs from earlier ones as sensor noise would make it."""
        # A short clip that is played in a loop repeats its older key frames, so those count only with other cause.
        earlier = list(self._earlier) if has_caption or frozen else list(self._earlier)[-1:]
        self.remember(grey, now)
        if not earlier:
            return False
        repeated = changes.repetition(grey, earlier)
        under_caption = has_caption and repeated.blocks >= SETTINGS.repeated_blocks and not repeated.scattered
        self._captioned_repeats = self._captioned_repeats + 1 if under_caption and not repeated.whole else 0
        if repeated.areas >= SETTINGS.repeated_areas and not repeated.scattered:
            self._plain_repeats += 1
        elif under_caption:
            self._obscured_repeats += 1
        else:
            self._run += 1
            return True
        self._run, self._run_began = 0, now
        return False
