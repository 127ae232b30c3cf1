"""Temporal localisation finds where in a clip its action lies, when the label gives no times.

A classifier that sees one tick at a time learns the clip's label for its middle, and "nothing" for its very ends.
Standing and walking occur under every label and at the ends, so they earn little evidence for any one label; the
action earns much. An action that fills its clips is still found, since the middle outweighs the ends. A second
classifier then learns from those first guesses, and settles the edges and the faint cases.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class LocalisationSettings:
    """These numbers localise actions. Evidence is in log odds. The built-in model was trained with them."""

    end_ticks: int = 4
    """This many ticks at each end of a clip are at first taken for idle."""
    border_ticks: int = 2
    """This many ticks on either side of an action count neither as it nor as idle."""
    evidence_range: tuple[float, float] = (-3, 5)
    smoothing_ticks: int = 3
    threshold_range: tuple[float, float] = (0.3, 2)
    min_contrast: float = 1.2
    min_peak: float = -0.5
    """A peak above this, and `min_contrast` above the rest of its clip, lowers that clip's threshold."""
    doubt_margin: float = 0.7
    """A tick outside the action whose evidence is this near to the threshold does not count as idle."""
    shrinkage: float = 0.3
    """This is added to the diagonal of the linear discriminant's covariance."""


LOCALISATION = LocalisationSettings()

Evidence = list[tuple[Window, Floats]]
"""A clip's evidence is each person's track, with the log odds at each tick of the clip's label against nothing."""
TickLogits = Callable[[Example], Floats]
Localiser = Callable[[Sequence[Example], bool], TickLogits]
"""A localiser learns from examples to give (ticks, classes) logits. Its flag is True in the first round."""


def localise_actions(clips: Sequence[Clip], classes: Classes, learn: Localiser) -> list[Example]:
    """Return every clip's examples, with a class for each tick. A clip in which nobody seems to act gives none."""
    known = [example for clip in clips if clip.sample.span or not clip.label for example in as_labelled(clip)]
    untimed = [clip for clip in clips if clip.label and not clip.sample.span]
    timed = {clip.label for clip in clips if clip.sample.span}  # these classes need no first guess
    guessed = [example for clip in untimed if clip.label not in timed for example in _first_guess(clip)]
    for first_round in (True, False) if untimed else ():
        logits = learn(known + guessed, first_round)
        evidence = [_evidence(logits, clip, first_round) for clip in untimed]
        thresholds = _thresholds(untimed, evidence) if first_round else dict.fromkeys(range(len(classes)), 0.0)
        guessed = [
            example
            for clip, tracks in zip(untimed, evidence, strict=True)
            for example in _examples_above(clip, tracks, thresholds[clip.label])
        ]
        if not guessed:
            break
    # Where nothing stands out in a whole class, as when labels are wrong, all that is known is that its clips hold it.
    found = {int(example.targets.max()) for example in known + guessed}
    guessed += [example for clip in untimed if clip.label not in found for example in _first_guess(clip)]
    if lost := set(range(1, len(classes))) - {int(example.targets.max()) for example in known + guessed}:
        raise InputError(f"{classes.names[min(lost)]}: nobody is in view for long enough in its clips")
    return known + guessed


def discriminant_localiser(features: Callable[[Example], Floats], classes: Classes) -> Localiser:
    """Return a quick localiser, by linear discriminant analysis of an example's (ticks, dimensions) features."""

    def learn(examples: Sequence[Example], first_round: bool) -> TickLogits:
        plain = [example for example in examples if example.view is example.clip.views[0]]
        rows = np.concatenate([features(example)[example.targets >= 0] for example in plain])
        truths = np.concatenate([example.targets[example.targets >= 0] for example in plain])
        centre = rows.mean(0)
        spread = rows.std(0) + 0.1 * rows.std(0).mean() + 1e-9
        rows = (rows - centre) / spread
        members = np.eye(len(classes), dtype=np.float32)[truths]
        means = members.T @ rows / np.maximum(members.sum(0), 1)[:, None]
        scatter = (rows.T @ rows - means.T * members.sum(0) @ means) / len(rows)
        weight = np.linalg.solve(scatter + LOCALISATION.shrinkage * np.eye(len(scatter)), means.T)
        bias = -(means * weight.T).sum(1) / 2
        return lambda example: (features(example) - centre) / spread @ weight + bias

    return learn


def _thresholds(clips: Sequence[Clip], evidence: Sequence[Evidence]) -> dict[int, float]:
    """Return the evidence that marks each class's action: half of what its clips usually peak at."""
    peaks: dict[int, list[float]] = {}
    for clip, tracks in zip(clips, evidence, strict=True):
        peaks.setdefault(clip.label, []).append(max(float(np.percentile(values, 90)) for _, values in tracks))
    return {
        label: float(np.clip(np.median(values) / 2, *LOCALISATION.threshold_range)) for label, values in peaks.items()
    }


def _examples_above(clip: Clip, tracks: Evidence, threshold: float) -> list[Example]:
    """Mark the likeliest person's best run of evidence above the threshold as the action."""
    actor, values = max(tracks, key=lambda pair: (_best_run(pair[1] - threshold)[0] + 1) * np.sqrt(prominence(pair[0])))
    usual, peak = np.percentile(values[actor.present], [30, 95])
    # An unusual way of doing it stands out only from the rest of its own clip.
    if peak - usual > LOCALISATION.min_contrast and peak > LOCALISATION.min_peak:
        threshold = min(threshold, (usual + peak) / 2)
    gain, first, stop = _best_run(values - threshold)
    if gain <= 0 or stop - first < SHORTEST:
        return []
    targets = _targets_for(len(actor), first, stop, clip.label)
    targets[(targets == 0) & (values > threshold - LOCALISATION.doubt_margin)] = IGNORED
    return list(examples_of(clip, actor, targets))


def as_labelled(clip: Clip) -> list[Example]:
    """Return the examples of a clip whose label gives times, or is `other`."""
    if not clip.sample.span or not (clip.label or clip.sample.box):
        return list(examples_of(clip))
    first, last = (round(seconds * FPS) for seconds in clip.sample.span)
    actor = clip.actor()
    return list(
        examples_of(clip, actor, _targets_for(len(actor), first - actor.start, last + 1 - actor.start, clip.label))
    )


def _first_guess(clip: Clip) -> list[Example]:
    """Mark all of the most prominent person's track as the action, but for its ends."""
    actor = max(clip.tracks(clip.views[0]).values(), key=prominence)
    targets = np.full(len(actor), clip.label)
    ends = min(LOCALISATION.end_ticks, len(actor) // 8 + 1)
    targets[:ends] = targets[-ends:] = 0
    targets[0] = IGNORED  # it has no speeds, which would give it away
    return list(examples_of(clip, actor, targets))


def _targets_for(length: int, first: int, stop: int, label: int) -> Ints:
    inside = (np.arange(length) >= first) & (np.arange(length) < stop)
    return np.where(inside, label, np.where(binary_dilation(inside, iterations=LOCALISATION.border_ticks), IGNORED, 0))


def _evidence(logits_of: TickLogits, clip: Clip, first_round: bool) -> Evidence:
    evidence = []
    for person, track in clip.tracks(clip.views[0]).items():
        logits = logits_of(Example(clip, clip.views[0], person, track, np.zeros(len(track), int)))
        label = logits[:, clip.label]
        if not first_round:  # once idle ticks are known, a look-alike class also speaks for the action
            label = (label + logsumexp(logits[:, 1:], axis=1)) / 2
        lowest, highest = LOCALISATION.evidence_range
        odds = np.where(track.present, np.clip(label - logits[:, 0], lowest, highest), lowest)
        evidence.append((track, uniform_filter1d(odds, LOCALISATION.smoothing_ticks)))
    return evidence


def _best_run(values: Floats) -> tuple[float, int, int]:
    """Return the highest sum of consecutive values, with their start and stop."""
    sums = np.concatenate([[0], np.cumsum(values)])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    first = int(sums[: stop + 1].argmin())
    return float(sums[stop] - sums[first]), first, stop
