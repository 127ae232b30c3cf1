"""Flu-Net trains on labelled windows of encoded frame differences, cut as watching cuts them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.actions.crop_buffer import Ticks
from wardsight.actions.features.motion import GROUP, group_ticks
from wardsight.core.arrays import Floats, Ints
from wardsight.recipes.flunet.architecture import SUM_VALUES
from wardsight.recipes.flunet.model import Groups
from wardsight.training.encoded_tracks import EncodedTracks
from wardsight.training.examples import Example


@dataclass(frozen=True)
class LabelledWindow:
    """This is one window to learn from, with its class and the example that it was cut from."""

    groups: Groups
    mirrored: bool
    label: int
    example: Example


def groups_in(kept: list[int]) -> list[Ticks]:
    """Divide the ticks that have a crop into the groups whose differences are encoded together."""
    known = set(kept)
    return [ticks for group in sorted({tick // GROUP for tick in kept}) if (ticks := group_ticks(group, known))]


class WindowSampler:
    """The sampler draws windows of `length` groups, each action equally often and `other` twice as often."""

    def __init__(self, examples: Sequence[Example], encodings: EncodedTracks, length: int) -> None:
        self._encodings, self._length = encodings, length
        labels = sorted({example.clip.label for example in examples} - {0})
        self._actions = [[example for example in examples if example.clip.label == label] for label in labels]
        self._others = [example for example in examples if not example.clip.label]
        self._all = examples

    def draw(self, rng: np.random.Generator) -> LabelledWindow:
        """Draw one window, shifted and stretched a little at random, and mirrored half of the time."""
        kind = int(rng.integers(len(self._actions) + 2))
        acting = kind < len(self._actions)
        pool = self._actions[kind] if acting else self._others if self._others and rng.random() < 0.6 else self._all
        example = pool[int(rng.integers(len(pool)))]
        own = self._encodings[example.clip, example.person]
        numbers = own.ticks // GROUP
        targets = own.targets(example)
        rows = list(own.rows) if acting or not example.clip.label else _without_the_action(own.rows, targets)
        middle = numbers[targets > 0].mean() if acting and (targets > 0).any() else rng.choice(numbers)
        centre = np.clip(middle + rng.uniform(-0.3, 0.3) * self._length, numbers[0], numbers[-1])
        wanted = centre + (np.arange(self._length) - self._length / 2) * np.exp(rng.uniform(-0.1, 0.1))
        by_number = dict(zip(numbers.tolist(), rows, strict=True))
        groups = [by_number.get(round(number)) for number in wanted]
        return LabelledWindow(groups, bool(rng.integers(2)), example.clip.label * acting, example)


def _without_the_action(rows: Floats, targets: Ints) -> list[Floats]:
    """Replace the action's rows by going to and fro over the idle ones, or by the stillest if none is idle."""
    idle = np.flatnonzero(targets == 0)
    if not len(idle):
        idle = rows[:, :SUM_VALUES:97].sum(1, dtype=np.float32).argmin(keepdims=True)
    stand_ins = np.resize(np.concatenate([idle, idle[::-1]]), len(rows))
    return [rows[place] for place in np.where(targets == 0, np.arange(len(rows)), stand_ins)]
