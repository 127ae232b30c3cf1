"""The batch sampler makes endless varied batches of skeletons from a few hundred examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wardsight.actions.bouts import IGNORED, Bout
from wardsight.actions.decisions import Classes
from wardsight.actions.features.skeleton import skeleton_features
from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Ints
from wardsight.core.labels import SYMPTOMS
from wardsight.core.window import Window
from wardsight.training.augment import augment, smooth_noise
from wardsight.training.examples import Example
from wardsight.training.synthetic import busy_hands, going_down, into_elbow, stooping, uncovered

NO_FOLD = -1

Row = tuple[Example, Window, Ints]


@dataclass(frozen=True)
class SamplingSettings:
    """These numbers shape a batch.

    Each `_weight` is the relative frequency of one kind of row. Kinds that the examples cannot supply are left out.
    """

    rows: int = 60
    ticks: int = 60
    action_weight: float = 0.62
    other_weight: float = 0.26
    hard_negative_weight: float = 0.15
    still_picture_weight: float = 0.03
    busy_hands_weight: float = 0.06
    held_pose_weight: float = 0.04
    going_down_weight: float = 0.03
    stooping_weight: float = 0.025
    getting_up_weight: float = 0.01
    into_elbow_chance: float = 0.1
    restyled_chance: float = 0.3
    """This share of coughs and sneezes is restyled: into the elbow, or else uncovered."""
    brief_ticks: int = 30
    """An action that usually takes fewer ticks is a movement, so holding one of its poses is not that action."""
    reuse_lag: int = 12
    """A batch that is reused comes again after about this many new ones."""


SAMPLING = SamplingSettings()


@dataclass(frozen=True)
class Batch:
    """A batch holds windows of skeleton features, with a class for each tick.

    features: (rows, ticks, features).
    targets: (rows, ticks) classes, 0 for none, or `IGNORED`.
    folds: (rows,) the fold of each row's clip, or `NO_FOLD`.
    """

    features: Floats
    targets: Ints
    folds: Ints


@dataclass(frozen=True)
class HardNegative:
    """This is an idle moment that a network took for an action. `index` counts from the start of the example."""

    example: Example
    index: int

    @staticmethod
    def at_peak(example: Example, bout: Bout) -> HardNegative:
        """Return the surest moment of a false bout in an example."""
        return HardNegative(example, bout.start - example.window.start + int(bout.activity.argmax()))


class BatchSampler:
    """The sampler draws each action equally often, and mixes in idle and synthetic rows.

    synthetic: True to add invented movement, and to mark each row with its fold so that one network can hold it out.
    augmented_share: the share of rows that get another body and another camera. The rest are at most mirrored.
    features: turns windows into the network's input.
    hard_negatives: moments that get a share of the rows to themselves.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        classes: Classes,
        seed: int,
        synthetic: bool = True,
        augmented_share: float = 1.0,
        features: Callable[[Sequence[Window]], Floats] = skeleton_features,
        settings: SamplingSettings = SAMPLING,
        hard_negatives: Sequence[HardNegative] = (),
    ) -> None:
        self._settings = settings
        self._seed = seed
        self._synthetic = synthetic
        self._features = features
        self._hard_negatives = hard_negatives
        self._fall = classes.fall
        self._augmented_share = augmented_share
        by_class = [
            [example for example in examples if max(example.targets.max(), 0) == label] for label in range(len(classes))
        ]
        self._actions = [pool for pool in by_class[1:] if pool]
        self._others = [example for example in by_class[0] if (example.targets == 0).sum() >= 5]
        lengths = np.array([min((example.targets == 0).sum(), 2 * settings.ticks) for example in self._others])
        self._other_shares = np.cumsum(lengths) / max(lengths.sum(), 1)
        self._falls = by_class[self._fall] if self._fall else []
        brief = [
            pool
            for pool in self._actions
            if np.median([(example.targets > 0).sum() for example in pool]) < settings.brief_ticks
        ]
        self._brief = [example for pool in brief if pool is not self._falls for example in pool]
        self._idle = [(example, run) for example in examples if len(run := _longest_idle(example)) >= 10]
        self._upright = [(example, run) for example, run in self._idle if _stands(example.window.at(run))]
        kinds = {
            self._action: settings.action_weight,
            self._other: settings.other_weight * bool(self._others),
            self._hard_negative: settings.hard_negative_weight * bool(hard_negatives),
            self._still_picture: settings.still_picture_weight * synthetic,
            self._busy_hands: settings.busy_hands_weight * (synthetic and bool(self._idle)),
            self._held_pose: settings.held_pose_weight * (synthetic and bool(self._brief)),
            self._going_down: settings.going_down_weight * (synthetic and bool(self._upright and self._falls)),
            self._stooping: settings.stooping_weight * (synthetic and bool(self._upright)),
            self._getting_up: settings.getting_up_weight * (synthetic and bool(self._falls)),
        }
        self._kinds = list(kinds)
        self._shares = np.array(list(kinds.values())) / sum(kinds.values())

    def at(self, step: int) -> Batch:
        """Return the batch of this step, which depends only on the seed and the step."""
        self._rng = np.random.default_rng([self._seed, step])
        windows, targets, folds = [], [], []
        for kind in self._rng.choice(len(self._kinds), self._settings.rows, p=self._shares):
            example, window, row_targets = self._kinds[kind]()
            if self._rng.random() < self._augmented_share:
                windows.append(
                    augment(window, self._rng, any_side=row_targets.max() <= 0 or row_targets.max() == self._fall)
                )
            else:
                windows.append(window.mirrored() if self._rng.random() < 0.5 else window)
            targets.append(np.where(window.present, row_targets, IGNORED))
            folds.append(example.clip.fold if self._synthetic else NO_FOLD)
        return Batch(self._features(windows), np.stack(targets), np.array(folds))

    def _pick[T](self, pool: Sequence[T]) -> T:
        return pool[int(self._rng.integers(len(pool)))]

    def _replay(self, example: Example, centre: float, speed: float) -> Row:
        """Resample an example at this speed, into a row that holds the tick `centre`."""
        places = centre + (np.arange(self._settings.ticks) - self._rng.uniform(0.2, 0.8) * self._settings.ticks) * speed
        if (spare := len(example.window) - 1 - self._settings.ticks * speed) > 0 and self._rng.random() < 0.7:
            places += np.clip(places[0], 0, spare) - places[0]  # fill the row, so that no ticks are wasted
        return _row_at(example, places)

    def _action(self) -> Row:
        example = self._pick(self._pick(self._actions))
        centre = self._pick(np.flatnonzero(example.targets > 0).tolist())
        _, window, targets = self._replay(example, centre, np.exp(self._rng.uniform(-0.3, 0.3)))
        manner = self._rng.random() if self._synthetic and example.clip.sample.label in SYMPTOMS else 1
        if manner < self._settings.into_elbow_chance:
            window = into_elbow(window)
        elif manner < self._settings.restyled_chance:
            window = uncovered(window, targets > 0, self._rng) or window
        return example, window, targets

    def _other(self) -> Row:
        example = self._others[np.searchsorted(self._other_shares, self._rng.random())]
        return self._replay(example, self._rng.uniform(0, len(example.window)), np.exp(self._rng.uniform(-0.4, 0.25)))

    def _hard_negative(self) -> Row:
        found = self._pick(self._hard_negatives)
        return self._replay(found.example, found.index, np.exp(self._rng.uniform(-0.25, 0.25)))

    def _still_picture(self) -> Row:
        """Draw one tick alone, as `classify` meets it in a still picture."""
        example, window, targets = self._other() if self._others and self._rng.random() < 0.3 else self._action()
        places = np.full(self._settings.ticks, -1.0)
        places[0] = tick = self._pick(np.flatnonzero(targets == targets.max()).tolist())
        return example, window.at(places), np.full(self._settings.ticks, targets[tick])

    def _idling(self, pool: Sequence[tuple[Example, Floats]]) -> Row:
        """Fill a row by playing an idle run forwards and backwards."""
        example, run = self._pick(pool)
        there_and_back = np.concatenate([run, run[-2:0:-1]])
        return _row_at(example, np.resize(np.roll(there_and_back, self._rng.integers(len(run))), self._settings.ticks))

    def _busy_hands(self) -> Row:
        example, window, targets = self._idling(self._idle)
        return example, busy_hands(window, self._rng), targets

    def _held_pose(self) -> Row:
        """Draw a hand that goes to the chin or the cheek and rests there, which is no action."""
        example = self._pick(self._brief)
        middle = np.percentile(np.flatnonzero(example.targets > 0), self._rng.uniform(30, 70))
        ticks = np.arange(self._settings.ticks) - self._rng.uniform(-0.4, 0.4) * self._settings.ticks
        places = middle + np.minimum(ticks, 0) + smooth_noise(self._rng, self._settings.ticks, 1, 8)[:, 0] * 0.7
        return example, example.window.at(places[:: self._pick([1, -1])]), np.zeros(self._settings.ticks, int)

    def _going_down(self) -> Row:
        example, window, _ = self._idling(self._upright)
        start, ticks = int(self._rng.integers(3, 30)), int(self._rng.integers(6, 20))
        targets = np.zeros(self._settings.ticks, int)
        targets[start : start + ticks + 4] = IGNORED
        targets[start + 2 : start + ticks + 2] = self._fall
        return example, going_down(window, self._rng, start, ticks), targets

    def _stooping(self) -> Row:
        example, window, targets = self._idling(self._upright)
        return (
            example,
            stooping(window, self._rng, int(self._rng.integers(3, 30)), int(self._rng.integers(8, 20))),
            targets,
        )

    def _getting_up(self) -> Row:
        """Draw a fall played backwards. One played slowly is never taught as no fall, since real ones can be slow."""
        example, speed = self._pick(self._falls), -self._rng.uniform(0.3, 0.8)
        _, window, targets = self._replay(example, np.flatnonzero(example.targets > 0).mean(), speed)
        return example, window, np.zeros_like(targets)


def reuse_batches(batch_at: Callable[[int], Batch], times: int) -> Callable[[int], Batch]:
    """Use each batch `times` times, far apart, since making one takes longer than learning from it."""
    remembered = lru_cache(2 * times * SAMPLING.reuse_lag)(batch_at)
    return lambda step: remembered(step // times + step % times * SAMPLING.reuse_lag)


def _row_at(example: Example, places: Floats) -> Row:
    nearest = np.clip(np.round(places), 0, len(example.window) - 1).astype(int)
    return example, example.window.at(places), example.targets[nearest]


def _longest_idle(example: Example) -> Floats:
    """Return the indices of the longest run of idle ticks that have a pose."""
    idle = np.flatnonzero((example.targets == 0) & example.window.posed)
    return max(np.split(idle, np.flatnonzero(np.diff(idle) > 1) + 1), key=len).astype(float)


def _stands(window: Window) -> bool:
    width, height = boxes.extent(window.xyxy).T
    return bool((height > 1.8 * width).all() and window.poses[:, joints.ANKLES, 3].max(1).min() > joints.SEEN)
