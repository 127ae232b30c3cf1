"""This module trains the network on the clips' truths, and on YAMNet's opinions of them."""

from collections.abc import Iterator

import numpy as np
import torch
from muon import Muon
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sounds import yamnet
from sounds.bursts import UNKNOWN, Marked, mark
from sounds.invented import Inventor
from sounds.mixer import Mixer
from sounds.replay import Batch, Replay
from sounds.student import Student
from wardsight.perception.sound.spectrogram import WINDOW_FRAMES

BATCH = 32
RATE = 8e-3
INVENTED_CLIPS = 2400
SHORT_FRAMES, SHORT_SHARE = 20, 0.9
"""Most of the steps see only so many frames of each window, which halves their cost."""
EDGE = 2
"""The frames at each end whose sound may be cut off, and which are therefore not judged."""


def fit(clips: list[Marked], steps: int, seed: int = 0) -> Iterator[Student]:
    """Train the network, and yield it after each step."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    replay = Replay(Mixer(clips + [mark(clip) for clip in Inventor(clips, rng).clips(INVENTED_CLIPS)], rng))
    student = Student(2 + yamnet.CLASSES).to(memory_format=torch.channels_last)
    optimisers = (
        Muon([values for values in student.parameters() if values.ndim == 4], RATE),
        torch.optim.AdamW([values for values in student.parameters() if values.ndim < 4], RATE, fused=True),
    )
    for step in range(steps):
        batch = replay.batch(BATCH, SHORT_FRAMES if step < SHORT_SHARE * steps else WINDOW_FRAMES)
        outputs = student.train()(batch.levels)
        student.zero_grad()
        (truth_loss(outputs[:, EDGE:-EDGE], batch.truths[:, EDGE:-EDGE]) + opinion_loss(outputs, batch)).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 30, 1, 1.25 * (1 - step / steps))
            optimiser.step()
        replay.note(batch, outputs[:, EDGE:-EDGE, 0])
        yield student


def truth_loss(outputs: Tensor, truths: Tensor) -> Tensor:
    """Return the loss by frame, and by each window's highest score, since that is what decides a bout."""
    either, sneeze = outputs[..., 0], outputs[..., 1]
    heard, known = truths > 0, truths != UNKNOWN
    by_frame = binary_cross_entropy_with_logits(either, heard.float(), known.float())
    by_kind = binary_cross_entropy_with_logits(sneeze, (truths == 2).float(), heard.float())
    has_some, has_none = heard.any(1), (truths == 0).all(1)
    highest = either.masked_fill(has_some[:, None] & ~heard, -30).amax(1)
    by_window = binary_cross_entropy_with_logits(highest, has_some.float(), (has_some | has_none).float())
    return by_frame + by_kind + 0.3 * by_window


def opinion_loss(outputs: Tensor, batch: Batch) -> Tensor:
    """Return how far the further outputs are from YAMNet's classes, which teaches features that suit any sound."""
    answers = outputs[torch.arange(len(outputs)), batch.peaks, 2:]
    wanted = batch.opinions.sqrt()  # brings out its second thoughts
    return -0.1 * (wanted / (wanted.sum(1, keepdim=True) + 1e-6) * answers.log_softmax(1)).sum(1).mean()
