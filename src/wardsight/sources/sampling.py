"""A source's pictures are sampled down to one frame for each tick."""

import av

from wardsight.core.frame import FPS, Frame
from wardsight.sources.upright import Converter


def tick_at(seconds: float, interval: float) -> int:
    """Return the latest tick that a picture can stand for. Of several with the same tick, the first lies nearest to it.

    seconds: the picture's place on the timeline. interval: the usual seconds between the source's pictures.
    """
    return int((seconds + min(interval, 1 / FPS) / 2) * FPS + 1e-3)


class Sampler:
    """A sampler keeps the picture that lies nearest to each tick, and numbers all that it is given."""

    def __init__(self) -> None:
        self.ticks = 0
        """The next frame has at least this tick."""
        self._number = 0
        self._keyframe = False

    def sample(self, picture: av.VideoFrame, seconds: float, interval: float, converter: Converter) -> Frame | None:
        """Return the picture as a frame, or None if its tick has one already. The times are as in `tick_at`."""
        self._number += 1
        self._keyframe |= bool(picture.key_frame)
        if (tick := tick_at(seconds, interval)) < self.ticks:
            return None
        image, size = converter.upright(picture)
        frame = Frame(image, tick, self._number, size, keyframe=self._keyframe)
        self.ticks, self._keyframe = tick + 1, False
        return frame
