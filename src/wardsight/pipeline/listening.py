"""A source's sound is listened to beside its pictures. Its samples end here: only `Heard` records go on."""

import logging
import math
import queue
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from wardsight.core.errors import describe_failure
from wardsight.core.heard import Heard, HeardBout, MicrophoneState
from wardsight.core.sound import RATE
from wardsight.perception.microphone import Microphone
from wardsight.perception.sound import SoundDetector
from wardsight.pipeline.observations import Problem
from wardsight.sources.live_sound import LiveSound
from wardsight.sources.sound import SoundChunk

log = logging.getLogger(__name__)

STAGE = "sound"
LAST_WAIT = 2.0
"""The seconds for which the end of a live run waits for what is still being listened to."""
RETRY_PAUSE = 10.0
"""The seconds after which listening to a live source starts again, if it has failed."""


def listen(chunks: Iterable[SoundChunk | None], detector: SoundDetector) -> Iterator[Heard]:
    """Yield what is heard in each second of sound. None stands for a break in it."""
    microphone = Microphone()
    for unbroken, group in groupby(chunks, bool):
        if unbroken:
            yield from _Stretch(detector, microphone).heard_in(filter(None, group))


class _Stretch:
    """This listens to one unbroken stretch of sound. Its own times count the samples from its start."""

    def __init__(self, detector: SoundDetector, microphone: Microphone) -> None:
        self._listener, self._microphone = detector.listen(), microphone
        self._bouts: list[HeardBout] = []
        self._states = deque[MicrophoneState]()
        self._length = 0.0
        self._given = 0  # whole seconds
        self._origin = 0.0  # on the source's timeline. It follows the drift between the two clocks.

    def heard_in(self, chunks: Iterable[SoundChunk]) -> Iterator[Heard]:
        """Yield each second as soon as all the bouts that start in it are known."""
        for chunk in chunks:
            self._origin = chunk.start - self._length
            self._length += len(chunk.samples) / RATE
            self._bouts += self._listener.add(chunk.samples)
            self._states += self._microphone.add(chunk.samples)
            yield from self._seconds_before(self._listener.settled)
        self._bouts += self._listener.finish()
        self._states += self._microphone.finish()
        yield from self._seconds_before(math.inf)

    def _seconds_before(self, settled: float) -> Iterator[Heard]:
        while self._states and (stop := self._given + 1) <= settled:
            own = [bout for bout in self._bouts if bout.start < stop]
            self._bouts = [bout for bout in self._bouts if bout.start >= stop]
            yield Heard(self._given, min(stop, self._length), self._states.popleft(), tuple(own)).later(self._origin)
            self._given = stop


class RecordingListener:
    """This listens to a recording in step with its pictures. Sound that cannot be read is a `Problem`."""

    def __init__(self, chunks: Iterable[SoundChunk | None], detector: SoundDetector) -> None:
        self._heard = listen(chunks, detector)
        self._next: Heard | None = None

    def until(self, seconds: float) -> Iterator[Heard | Problem]:
        """Yield what has been heard up to the time of a picture."""
        try:
            while heard := self._next or next(self._heard, None):
                self._next = heard if heard.start > seconds else None
                if self._next:
                    return
                yield heard
        except Exception as error:  # noqa: BLE001 - it becomes a warning, and the picture is watched all the same
            yield Problem(STAGE, f"its sound was not listened to after {seconds:.1f} s: {describe_failure(error)}")

    def finish(self) -> Iterator[Heard | Problem]:
        """Yield what is heard after the last picture."""
        return self.until(math.inf)


class LiveListener:
    """This listens to a live source on a thread of its own, so that no picture waits for it."""

    def __init__(self, sound: LiveSound, detector: SoundDetector) -> None:
        self._sound = sound
        self._results: queue.SimpleQueue[Heard | Problem] = queue.SimpleQueue()
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[detector], name="wardsight-sound", daemon=True)
        self._thread.start()

    def until(self, seconds: float) -> Iterator[Heard | Problem]:
        """Yield whatever has been heard by now, which is a few seconds behind the picture."""
        with suppress(queue.Empty):
            while True:
                yield self._results.get_nowait()

    def finish(self) -> Iterator[Heard | Problem]:
        """Stop listening at once, and return the rest of what was heard."""
        self._finished.set()
        self._sound.close()
        self._thread.join(LAST_WAIT)
        return self.until(math.inf)

    def _run(self, detector: SoundDetector) -> None:
        failing = False
        while True:
            try:
                for heard in listen(self._sound.chunks(), detector):
                    if failing:
                        self._results.put(Problem(STAGE, None))
                    failing = False
                    self._results.put(heard)
            except Exception as error:  # noqa: BLE001 - it becomes a problem that is shown, and is tried again
                if not failing:
                    log.warning("listening %s", describe_failure(error))
                    self._results.put(Problem(STAGE, f"listening {describe_failure(error)}"))
                failing = True
            if self._finished.wait(RETRY_PAUSE):
                return
