"""Finding where in a clip its action lies, when the label gives no times.

A classifier that sees one tick at a time learns the clip's label for its middle, and "nothing" for its very ends.
Standing and walking occur under every label and at the ends, so they earn little evidence for any one label; the
action earns much. An action that fills its clips is still found, since the middle outweighs the ends. A second
classifier then learns from those first guesses, and settles the edges and the faint cases.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import binary_dilation, uniform_filter1d
from scipy.special import logsumexp

from wardsight.actions.bouts import IGNORED, SHORTEST
from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Floats, Ints
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS
from wardsight.core.window import Window
from wardsight.training.clip_features import prominence
from wardsight.training.clips import Clip
from wardsight.training.examples import Example, examples_of

ENDS = 4
"""Ticks at each end of a clip that are taken for idle."""
BLUR = 2
"""Ticks on either side of an action that are neither it nor idle."""

Evidence = list[tuple[Window, Floats]]
"""Each person of a clip, with the log odds at each tick of the clip's label against nothing."""
TickLogits = Callable[[Example], Floats]
Localiser = Callable[[Sequence[Example], bool], TickLogits]
"""Learns from examples, in the first round or the second, to give (ticks, classes) logits."""


def localise_actions(clips: Sequence[Clip], classes: Classes, learn: Localiser) -> list[Example]:
    """Every clip's examples. A clip in which nobody seems to act gives none."""
    known = [example for clip in clips if clip.sample.span or not clip.label for example in _as_labelled(clip)]
    untimed = [clip for clip in clips if clip.label and not clip.sample.span]
    timed = {clip.label for clip in clips if clip.sample.span}  # these classes need no first guess
    guessed = [example for clip in untimed if clip.label not in timed for example in _all_but_the_ends(clip)]
    for first_round in (True, False) if untimed else ():
        logits = learn(known + guessed, first_round)
        evidence = [_evidence(logits, clip, first_round) for clip in untimed]
        bars = _bars(untimed, evidence) if first_round else dict.fromkeys(range(len(classes)), 0.0)
        guessed = [
            example
            for clip, tracks in zip(untimed, evidence, strict=True)
            for example in _where_evident(clip, tracks, bars[clip.label])
        ]
        if not guessed:
            break
    # Where nothing stands out in a whole class, as when labels are wrong, all that is known is that its clips hold it.
    found = {int(example.targets.max()) for example in known + guessed}
    guessed += [example for clip in untimed if clip.label not in found for example in _all_but_the_ends(clip)]
    if lost := set(range(1, len(classes))) - {int(example.targets.max()) for example in known + guessed}:
        raise InputError(f"{classes.names[min(lost)]}: nobody is in view for long enough in its clips")
    return known + guessed


def discriminant_localiser(features: Callable[[Example], Floats], classes: Classes) -> Localiser:
    """A locator that needs a second or two: linear discriminant analysis of (ticks, dimensions) features."""

    def learn(examples: Sequence[Example], first_round: bool) -> TickLogits:
        plain = [example for example in examples if example.view is example.clip.views[0]]
        rows = np.concatenate([features(example)[example.targets >= 0] for example in plain])
        truths = np.concatenate([example.targets[example.targets >= 0] for example in plain])
        centre, spread = rows.mean(0), rows.std(0) + 0.1 * rows.std(0).mean() + 1e-9
        rows, members = (rows - centre) / spread, np.eye(len(classes), dtype=np.float32)[truths]
        means = members.T @ rows / np.maximum(members.sum(0), 1)[:, None]
        scatter = (rows.T @ rows - means.T * members.sum(0) @ means) / len(rows)
        weight = np.linalg.solve(scatter + 0.3 * np.eye(len(scatter)), means.T)
        bias = -(means * weight.T).sum(1) / 2
        return lambda example: (features(example) - centre) / spread @ weight + bias

    return learn


def _bars(clips: Sequence[Clip], evidence: Sequence[Evidence]) -> dict[int, float]:
    """The evidence that marks each class's action: half of what its clips usually peak at."""
    peaks: dict[int, list[float]] = {}
    for clip, tracks in zip(clips, evidence, strict=True):
        peaks.setdefault(clip.label, []).append(max(float(np.percentile(values, 90)) for _, values in tracks))
    return {label: float(np.clip(np.median(values) / 2, 0.3, 2)) for label, values in peaks.items()}


def _where_evident(clip: Clip, tracks: Evidence, bar: float) -> list[Example]:
    actor, values = max(tracks, key=lambda pair: (_best_run(pair[1] - bar)[0] + 1) * np.sqrt(prominence(pair[0])))
    usual, peak = np.percentile(values[actor.present], [30, 95])
    if peak - usual > 1.2 and peak > -0.5:  # an unusual way of doing it stands out only from the rest of its own clip
        bar = min(bar, (usual + peak) / 2)
    gain, first, stop = _best_run(values - bar)
    if gain <= 0 or stop - first < SHORTEST:
        return []
    targets = _marked(len(actor), first, stop, clip.label)
    targets[(targets == 0) & (values > bar - 0.7)] = IGNORED
    return list(examples_of(clip, actor, targets))


def _as_labelled(clip: Clip) -> list[Example]:
    if not clip.label or not clip.sample.span:
        return list(examples_of(clip))
    first, last = (round(seconds * FPS) for seconds in clip.sample.span)
    actor = max(clip.tracks(clip.views[0]).values(), key=lambda track: prominence(track.cut(first, last + 1)))
    return list(examples_of(clip, actor, _marked(len(actor), first - actor.start, last + 1 - actor.start, clip.label)))


def _all_but_the_ends(clip: Clip) -> list[Example]:
    actor = max(clip.tracks(clip.views[0]).values(), key=prominence)
    targets = np.full(len(actor), clip.label)
    ends = min(ENDS, len(actor) // 8 + 1)
    targets[:ends] = targets[-ends:] = 0
    targets[0] = IGNORED  # it has no speeds, which would give it away
    return list(examples_of(clip, actor, targets))


def _marked(length: int, first: int, stop: int, label: int) -> Ints:
    inside = (np.arange(length) >= first) & (np.arange(length) < stop)
    return np.where(inside, label, np.where(binary_dilation(inside, iterations=BLUR), IGNORED, 0))


def _evidence(logits_of: TickLogits, clip: Clip, first_round: bool) -> Evidence:
    evidence = []
    for person, track in clip.tracks(clip.views[0]).items():
        logits = logits_of(Example(clip, clip.views[0], person, track, np.zeros(len(track), int)))
        label = logits[:, clip.label]
        if not first_round:  # once idle ticks are known, a look-alike class also speaks for the action
            label = (label + logsumexp(logits[:, 1:], axis=1)) / 2
        odds = np.where(track.present, np.clip(label - logits[:, 0], -3, 5), -3)
        evidence.append((track, uniform_filter1d(odds, 3)))
    return evidence


def _best_run(values: Floats) -> tuple[float, int, int]:
    """The highest sum of consecutive values, with their start and stop."""
    sums = np.concatenate([[0], np.cumsum(values)])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    first = int(sums[: stop + 1].argmin())
    return float(sums[stop] - sums[first]), first, stop
