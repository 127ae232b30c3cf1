"""Endless varied batches from a few hundred examples, with every class given its due."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from wardsight.actions.bouts import IGNORED
from wardsight.actions.decisions import Classes
from wardsight.actions.features.skeleton import skeleton_features
from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Ints
from wardsight.core.labels import SYMPTOMS
from wardsight.core.window import Window
from wardsight.training.augment import augment, smooth_noise
from wardsight.training.examples import Example
from wardsight.training.synthetic import busy_hands, going_down, into_elbow, stooping, uncovered

ROWS, TICKS = 60, 60
BRIEF = 30
"""Actions that usually take fewer ticks than this are movements: holding one of their poses is not the action."""
NO_FOLD = -1
ECHO_LAG = 12

T = TypeVar("T")
Row = tuple[Example, Window, Ints]


@dataclass(frozen=True)
class Batch:
    """features: (rows, ticks, features). targets: (rows, ticks) classes, 0 for none, or `IGNORED`. folds: (rows,)."""

    features: Floats
    targets: Ints
    folds: Ints


class BatchSampler:
    """staged: add invented movement, and hold each example out from its fold's network.
    variety: the share of rows that get another body and another camera. The rest are at most mirrored.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        classes: Classes,
        seed: int,
        staged: bool = True,
        variety: float = 1.0,
        features: Callable[[Sequence[Window]], Floats] = skeleton_features,
    ) -> None:
        self._seed, self._staged, self._features, self._fall = seed, staged, features, classes.fall
        self._variety = variety
        by_class = [[e for e in examples if max(e.targets.max(), 0) == label] for label in range(len(classes))]
        self._actions = [pool for pool in by_class[1:] if pool]
        self._others = [example for example in by_class[0] if (example.targets == 0).sum() >= 5]
        lengths = np.array([min((example.targets == 0).sum(), 2 * TICKS) for example in self._others])
        self._other_shares = np.cumsum(lengths) / max(lengths.sum(), 1)
        self._falls = by_class[self._fall] if self._fall else []
        brief = [pool for pool in self._actions if np.median([(e.targets > 0).sum() for e in pool]) < BRIEF]
        self._brief = [example for pool in brief if pool is not self._falls for example in pool]
        self._idle = [(e, run) for e in examples if len(run := _longest_idle(e)) >= 10]
        self._upright = [(e, run) for e, run in self._idle if _stands(e.window.at(run))]
        kinds = {
            self._action: 0.62,
            self._other: 0.26 * bool(self._others),
            self._picture: 0.03 * staged,
            self._busy: 0.06 * (staged and bool(self._idle)),
            self._held: 0.04 * (staged and bool(self._brief)),
            self._toppled: 0.04 * (staged and bool(self._upright and self._falls)),
            self._stooped: 0.025 * (staged and bool(self._upright)),
            self._unfallen: 0.02 * (staged and bool(self._falls)),
        }
        self._kinds, self._shares = list(kinds), np.array(list(kinds.values())) / sum(kinds.values())

    def at(self, step: int) -> Batch:
        self._rng = np.random.default_rng([self._seed, step])
        windows, targets, folds = [], [], []
        for kind in self._rng.choice(len(self._kinds), ROWS, p=self._shares):
            example, window, marks = self._kinds[kind]()
            if self._rng.random() < self._variety:
                windows.append(augment(window, self._rng, any_side=marks.max() <= 0 or marks.max() == self._fall))
            else:
                windows.append(window.mirrored() if self._rng.random() < 0.5 else window)
            targets.append(np.where(window.present, marks, IGNORED))
            folds.append(example.clip.fold if self._staged else NO_FOLD)
        return Batch(self._features(windows), np.stack(targets), np.array(folds))

    def _pick(self, pool: Sequence[T]) -> T:
        return pool[int(self._rng.integers(len(pool)))]

    def _replay(self, example: Example, centre: float, speed: float) -> Row:
        places = centre + (np.arange(TICKS) - self._rng.uniform(0.2, 0.8) * TICKS) * speed
        if (spare := len(example.window) - 1 - TICKS * speed) > 0 and self._rng.random() < 0.7:
            places += np.clip(places[0], 0, spare) - places[0]  # fill the row, so that no ticks are wasted
        return _at(example, places)

    def _action(self) -> Row:
        example = self._pick(self._pick(self._actions))
        centre = self._pick(np.flatnonzero(example.targets > 0).tolist())
        _, window, targets = self._replay(example, centre, np.exp(self._rng.uniform(-0.3, 0.3)))
        manner = self._rng.random() if self._staged and example.clip.sample.label in SYMPTOMS else 1
        if manner < 0.1:
            window = into_elbow(window)
        elif manner < 0.3:
            window = uncovered(window, targets > 0, self._rng) or window
        return example, window, targets

    def _other(self) -> Row:
        example = self._others[np.searchsorted(self._other_shares, self._rng.random())]
        return self._replay(example, self._rng.uniform(0, len(example.window)), np.exp(self._rng.uniform(-0.4, 0.25)))

    def _picture(self) -> Row:
        """One tick alone, as `classify` meets it in a still picture."""
        example, window, targets = self._other() if self._others and self._rng.random() < 0.3 else self._action()
        places = np.full(TICKS, -1.0)
        places[0] = tick = self._pick(np.flatnonzero(targets == targets.max()).tolist())
        return example, window.at(places), np.full(TICKS, targets[tick])

    def _idling(self, pool: Sequence[tuple[Example, Floats]]) -> Row:
        example, run = self._pick(pool)
        there_and_back = np.concatenate([run, run[-2:0:-1]])
        return _at(example, np.resize(np.roll(there_and_back, self._rng.integers(len(run))), TICKS))

    def _busy(self) -> Row:
        example, window, targets = self._idling(self._idle)
        return example, busy_hands(window, self._rng), targets

    def _held(self) -> Row:
        """A hand goes to the chin or the cheek, and rests there."""
        example = self._pick(self._brief)
        middle = np.percentile(np.flatnonzero(example.targets > 0), self._rng.uniform(30, 70))
        ticks = np.arange(TICKS) - self._rng.uniform(-0.4, 0.4) * TICKS
        places = middle + np.minimum(ticks, 0) + smooth_noise(self._rng, TICKS, 1, 8)[:, 0] * 0.7
        return example, example.window.at(places[:: self._pick([1, -1])]), np.zeros(TICKS, int)

    def _toppled(self) -> Row:
        example, window, _ = self._idling(self._upright)
        falling = bool(self._rng.random() < 0.65)
        start, ticks = int(self._rng.integers(3, 30)), int(self._rng.integers(*((6, 13) if falling else (24, 45))))
        targets = np.zeros(TICKS, int)
        if falling and self._fall:
            targets[start : start + ticks + 4] = IGNORED
            targets[start + 2 : start + ticks + 2] = self._fall
        return example, going_down(window, self._rng, start, ticks, falling), targets

    def _stooped(self) -> Row:
        example, window, targets = self._idling(self._upright)
        return (
            example,
            stooping(window, self._rng, int(self._rng.integers(3, 30)), int(self._rng.integers(8, 20))),
            targets,
        )

    def _unfallen(self) -> Row:
        """A fall played slowly is lying down on purpose, and played backwards is getting up."""
        example = self._pick(self._falls)
        speed = self._rng.uniform(0.2, 0.33) if self._rng.random() < 0.6 else -self._rng.uniform(0.3, 0.8)
        _, window, targets = self._replay(example, np.flatnonzero(example.targets > 0).mean(), speed)
        return example, window, np.zeros_like(targets)


def reuse_batches(batch_at: Callable[[int], Batch], times: int) -> Callable[[int], Batch]:
    """Each batch is used this many times, far apart. Making one takes longer than learning from it."""
    remembered = lru_cache(2 * times * ECHO_LAG)(batch_at)
    return lambda step: remembered(step // times + step % times * ECHO_LAG)


def _at(example: Example, places: Floats) -> Row:
    nearest = np.clip(np.round(places), 0, len(example.window) - 1).astype(int)
    return example, example.window.at(places), example.targets[nearest]


def _longest_idle(example: Example) -> Floats:
    """The places of the longest run of idle ticks that have a pose."""
    idle = np.flatnonzero((example.targets == 0) & example.window.posed)
    return max(np.split(idle, np.flatnonzero(np.diff(idle) > 1) + 1), key=len).astype(float)


def _stands(window: Window) -> bool:
    width, height = boxes.extent(window.xyxy).T
    return bool((height > 1.8 * width).all() and window.poses[:, joints.ANKLES, 3].max(1).min() > joints.SEEN)
