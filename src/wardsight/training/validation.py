"""Validation measures how the training clips fared with models that had not seen them, and calibrates by that."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from wardsight.actions.bouts import Bout
from wardsight.actions.decisions import Classes, of_clip
from wardsight.actions.model import Linear, Model, evidence_of
from wardsight.actions.recogniser import Verdict
from wardsight.actions.training_record import FalseEvents, HeldOut, TrainingRecord
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.runtime.progress import Progress, in_parallel
from wardsight.training.cached_reading import read_clip_features
from wardsight.training.calibration import fit_calibration
from wardsight.training.clips import Clip
from wardsight.training.datasets.samples import Sample
from wardsight.training.examples import Example

ScoredBouts = list[tuple[Bout, Floats]]
"""These are a clip's bouts, each with its (classes,) probabilities."""


def calibrate_on_held_out(
    model: Model, clips: Sequence[Clip], examples: Sequence[Example], progress: Progress
) -> tuple[Linear, HeldOut]:
    """Fit a calibration for a model that has not seen these clips. Return it, and how they fare with it."""

    def read(of_file: list[Clip]) -> dict[Clip, list[Verdict]]:
        reading = read_clip_features(model, of_file[0].views[0])
        return {clip: reading.within(clip.sample.around) for clip in of_file}

    files = [list(group) for _, group in groupby(sorted(clips, key=_file_of), _file_of)]
    verdicts = {
        clip: verdict
        for part in in_parallel(read, files, "Scoring held-out clips", progress)
        for clip, verdict in part.items()
    }
    known = {(example.clip, example.person): example for example in examples if example.view is example.clip.views[0]}
    bouts = [
        (verdict.bout, verdict.window, truth)
        for clip in clips
        for verdict in verdicts[clip]
        if (example := known.get((clip, verdict.person))) and (truth := example.truth(verdict.bout)) is not None
    ]
    # One fold's few people would give each class an offset that suits only them.
    calibration = fit_calibration(bouts, model.classes, offsets=False)
    scored = {
        clip: [
            (verdict.bout, np.exp(calibration(evidence_of(verdict.bout, verdict.window)))) for verdict in verdicts[clip]
        ]
        for clip in clips
    }
    return calibration, held_out_figures(clips, model.classes, scored)


def _file_of(clip: Clip) -> str:
    return clip.sample.recording


def held_out_figures(clips: Sequence[Clip], classes: Classes, scored: Mapping[Clip, ScoredBouts]) -> HeldOut:
    """Sum up the accuracy, recall and false events of clips whose bouts were scored when held out."""
    names, kinds = classes.names, classes.kinds
    events, hours = {}, {}
    right = defaultdict(list)
    for clip in clips:
        right[clip.label].append(classes.label(of_clip(scored[clip], classes.nothing)) == names[clip.label])
        events[clip] = Counter(decision[0] for _, scores in scored[clip] if (decision := classes.decide(scores)))
        hours[clip] = sum(int(track.posed.sum()) for track in clip.tracks(clip.views[0]).values()) / FPS / 3600

    def count(name: str, within: list[Clip]) -> FalseEvents:
        return FalseEvents(
            events=sum(events[clip][name] for clip in within), person_hours=sum(hours[clip] for clip in within)
        )

    recall = {names[label]: float(np.mean(right[label])) for label in sorted(right)}
    actions = list(enumerate(names))[1:]
    return HeldOut(
        accuracy=sum(map(sum, right.values())) / len(clips),
        balanced_accuracy=float(np.mean(list(recall.values()))),
        recall=recall,
        quiet={name: count(name, [clip for clip in clips if not clip.label]) for _, name in actions},
        otherwise={
            name: count(name, [clip for clip in clips if kinds[clip.label] != kinds[label]]) for label, name in actions
        },
    )


def training_record(
    samples: Sequence[Sample],
    clips: Sequence[Clip],
    classes: Classes,
    seed: int,
    steps: int,
    figures: HeldOut,
    facts: Mapping[str, float] | None = None,
) -> TrainingRecord:
    """Return the record of a training on clips, for `model.json`. `steps` are those of its main network."""
    counts = Counter(clip.label for clip in clips)
    return TrainingRecord(
        clips={name: counts[label] for label, name in enumerate(classes.names) if counts[label]},
        subjects=len({clip.sample.subject for clip in clips} - {None}),
        skipped=len(samples) - len(clips),
        seed=seed,
        steps=steps,
        held_out=figures,
        facts=dict(facts or {}),
    )
