"""Summing up how the training clips fared when held out."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from wardsight.media.frame import FPS
from wardsight.recipes.clips import Clip
from wardsight.recipes.folder import FalseEvents, HeldOut
from wardsight.recipes.model import Heads, of_clip
from wardsight.recipes.trials import Trial


def held_out(clips: Sequence[Clip], trials: Sequence[Trial], by_fold: Sequence[Heads], looking: bool) -> HeldOut:
    classes, kinds = by_fold[0].classes, by_fold[0].kinds
    judged = defaultdict(list)
    for trial in (trial for trial in trials if trial.view is trial.clip.views[0]):
        look = trial.looks.copy if looking and trial.looks is not None else None
        judged[trial.clip].append((trial.bout, by_fold[trial.clip.fold].judge(trial.bout, trial.window, look)))
    events, right, hours = {}, defaultdict(list), {}
    for clip in clips:
        heads = by_fold[clip.fold]
        right[clip.label].append(heads.label(of_clip(judged[clip], np.eye(len(classes))[0])) == classes[clip.label])
        events[clip] = Counter(decision[0] for _, scores in judged[clip] if (decision := heads.decide(scores)))
        hours[clip] = sum(int(track.present.sum()) for track in clip.tracks(clip.views[0]).values()) / FPS / 3600

    def count(name: str, within: list[Clip]) -> FalseEvents:
        return FalseEvents(events=sum(events[c][name] for c in within), person_hours=sum(hours[c] for c in within))

    recall = {classes[label]: float(np.mean(right[label])) for label in sorted(right)}
    actions = list(enumerate(classes))[1:]
    return HeldOut(
        accuracy=sum(map(sum, right.values())) / len(clips),
        balanced_accuracy=float(np.mean(list(recall.values()))),
        recall=recall,
        quiet={name: count(name, [clip for clip in clips if not clip.label]) for _, name in actions},
        otherwise={name: count(name, [c for c in clips if kinds[c.label] != kinds[label]]) for label, name in actions},
    )
