"""This script trains the symptom verifier: BIISC's coughs and sneezes against the training clips that hold none.

Run it as `WARDSIGHT_DATA=FOLDER python scripts/train_symptoms.py`, after `make model`. It takes about 15 minutes of one
core, and the first time another 70 for tracking. It prints how the built-in model does with and without the verifier,
by networks that have not seen those people or that data set.
"""

import csv
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from wardsight.actions.bouts import bouts_in
from wardsight.actions.features.skeleton import FEATURES
from wardsight.actions.networks.tcn import TCN, Ensemble
from wardsight.actions.networks.trained import stored_tensors
from wardsight.actions.recogniser import Verdict
from wardsight.actions.symptom_verifier import ARCHITECTURE, CLASSES, WEIGHTS_FILE, evidence_in, regression_inputs
from wardsight.actions.thresholds import THRESHOLD
from wardsight.api.inputs import model_in
from wardsight.core.arrays import Bools, Floats, add_prefix
from wardsight.core.frame import FPS
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.perception.finders import POSES
from wardsight.recipes.default.fit import train_members
from wardsight.recipes.default.held_out_bouts import scores_of
from wardsight.recipes.default.model import DefaultModel
from wardsight.runtime.progress import in_parallel, silent
from wardsight.runtime.run import Run
from wardsight.training.batches import BatchSampler, HardNegative, SamplingSettings, reuse_batches
from wardsight.training.cached_reading import read_clip_features
from wardsight.training.clip_features import ClipFeatures, clip_features_of
from wardsight.training.clips import Clip
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.inspection import content_digest
from wardsight.training.datasets.samples import Sample
from wardsight.training.examples import Example
from wardsight.training.localisation import as_labelled
from wardsight.training.views import VIEWS

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data")).resolve()
QUIET_FOLDERS = ("everyday", "hmdb", "urfall", "rooms")
SAMPLING = SamplingSettings(action_weight=0.4, other_weight=0.35, hard_negative_weight=0.15, still_picture_weight=0)
ROUNDS = (1200, 1200)
"""These are the steps of each round. Each dwells on the false alarms of the built-in model and of the rounds before."""
FALSE_EVENTS_AN_HOUR = 2.0
"""The bias is the highest that keeps the held-out everyday video within so many events a person-hour."""
SUSPECT = 0.05
"""A bout that the built-in model finds this likely to be a cough or sneeze is learnt from."""


@dataclass(frozen=True)
class Suspect:
    """This is a bout that the built-in model half takes for a cough or sneeze, with its probability."""

    clip: Clip
    view: ClipFeatures
    verdict: Verdict
    probability: float


def training_samples() -> Iterator[Sample]:
    """Yield BIISC's coughs and sneezes under one label, and every clip of the other data sets as `other`."""
    for folder in ("biisc", *QUIET_FOLDERS):
        for row in csv.DictReader((DATA / folder / "labels.csv").read_text().splitlines()):
            if row["split"] == "train" and (folder != "biisc" or row["label"] in SYMPTOMS):
                file, label = DATA / folder / row["file"], CLASSES.names[1] if folder == "biisc" else OTHER
                subject = row.get("subject") or row.get("room")
                yield Sample(file, label, subject, cohorts=(("from", folder),), digest=content_digest(file))


def read_clips() -> tuple[list[Clip], list[Suspect]]:
    """Track each clip, and run the built-in model on it. A cough lies where that model is surest of one."""
    model, samples = model_in(None), list(training_samples())
    assert isinstance(model, DefaultModel)
    model.fall_detector = model.symptom_verifier = None
    symptoms, by_poses = np.isin(model.classes.names, SYMPTOMS), model.skeleton_only()

    def read(sample: Sample, fold: int) -> tuple[Clip, list[Suspect]]:
        label = CLASSES.names.index(sample.label)
        views = list(clip_features_of(sample.file, sample.digest, POSES, VIEWS if label else VIEWS[:1]))
        # The false alarms are counted as watching would give them, with the appearance head.
        reader = model if in_everyday(sample) else by_poses
        found = [
            (view, verdict, float(verdict.probabilities[symptoms].sum()))
            for view in views
            for verdict in read_clip_features(reader, view).verdicts
        ]
        if label and (plain := [each for each in found if each[0] is views[0] and each[2] >= SUSPECT]):
            bout = max(plain, key=lambda each: each[2])[1].bout
            sample = replace(sample, span=(bout.start / FPS, (bout.stop - 1) / FPS))
        clip = Clip(sample, label, fold, views)
        return clip, [Suspect(clip, *each) for each in found if each[2] >= SUSPECT]

    folds = inner_folds(samples, ARCHITECTURE.members, 0).tolist()
    parts = in_parallel(lambda pair: read(*pair), list(zip(samples, folds, strict=True)), "Clips", silent)
    return [clip for clip, _ in parts], [suspect for _, suspects in parts for suspect in suspects]


def in_everyday(sample: Sample) -> bool:
    """Return whether a clip is everyday video, of which the built-in model has seen none."""
    return ("from", "everyday") in sample.cohorts


def train_networks(clips: Sequence[Clip], suspects: Sequence[Suspect]) -> list[TCN]:
    """Return a network for each fold, which has not seen that fold."""
    examples = [each for clip in clips if clip.sample.span or not clip.label for each in as_labelled(clip)]
    idle = {(example.view, example.person): example for example in examples if not example.clip.label}
    hard = [
        HardNegative.at_peak(example, each.verdict.bout)
        for each in suspects
        if (example := idle.get((each.view, each.verdict.person)))
    ]
    torch.manual_seed(0)
    networks = [TCN(FEATURES, len(CLASSES), ARCHITECTURE) for _ in range(ARCHITECTURE.members)]
    for number, steps in enumerate(ROUNDS):
        if number:
            hard += [found for example in idle.values() for found in false_alarms(example, networks)]
        sampler = BatchSampler(examples, CLASSES, number, settings=SAMPLING, hard_negatives=hard)
        train_members(networks, reuse_batches(sampler.at, 2), steps, f"Round {number + 1}", Run())
    return networks


def false_alarms(example: Example, networks: Sequence[TCN]) -> list[HardNegative]:
    """Return the bouts that the network which has not seen an idle example finds in it."""
    scores = scores_of(networks[example.clip.fold], example.window)
    return [HardNegative.at_peak(example, bout) for bout in bouts_in(example.window.start, scores, CLASSES.kinds, None)]


def held_out_inputs(suspects: Sequence[Suspect], networks: Sequence[TCN]) -> Floats:
    """Return each suspect's inputs to the regression, by the network that has not seen it."""

    def inputs_of(suspect: Suspect) -> Floats:
        bout, context = suspect.verdict.bout, suspect.verdict.context
        evidence = evidence_in(bout, scores_of(networks[suspect.clip.fold], context), context.start)
        return regression_inputs(suspect.probability, evidence)

    return np.array([inputs_of(each) for each in suspects])


def calibrate(suspects: Sequence[Suspect], inputs: Floats, hours: float) -> Floats:
    """Return a logistic regression's weights, with its bias lowered until few enough everyday bouts get through."""
    regression = LogisticRegression().fit(inputs[:, :-1], [each.clip.label for each in suspects])
    weights = np.r_[regression.coef_[0], regression.intercept_]
    everyday = np.array([in_everyday(each.clip.sample) for each in suspects])
    while (reported(suspects, inputs @ weights) & everyday).sum() > FALSE_EVENTS_AN_HOUR * hours:
        weights[-1] -= 0.05
    return weights


def reported(suspects: Sequence[Suspect], log_odds: Floats) -> Bools:
    """Return which suspects become events, given the verifier's log odds for each."""
    return np.minimum([each.probability for each in suspects], expit(log_odds)) >= THRESHOLD


def report(clips: Sequence[Clip], suspects: Sequence[Suspect], log_odds: Floats, hours: float) -> None:
    """Print the false events, and the coughs and sneezes found in each view, without and with the verifier."""
    print("| | Without | With the verifier |\n|---|---|---|")
    columns = [
        [each for each, event in zip(suspects, reported(suspects, odds), strict=True) if event]
        for odds in (np.full(len(suspects), np.inf), log_odds)
    ]
    counts = (sum(in_everyday(each.clip.sample) for each in events) for events in columns)
    print(f"| Events in {hours:.2f} person-hours of everyday video |", *(f"{count} |" for count in counts))
    for name in VIEWS:
        views = {view for clip in clips if clip.label for view in clip.views if view.key.endswith(name)}
        counts = (len(views & {each.view for each in events}) for events in columns)
        print(f"| Coughs and sneezes found of {len(views)}, {name} |", *(f"{count} |" for count in counts))


def everyday_hours(clips: Sequence[Clip]) -> float:
    """Return the hours for which people are in view in the everyday clips, summed over them."""
    tracks = [track for clip in clips if in_everyday(clip.sample) for track in clip.views[0].tracks.values()]
    return sum(int(track.present.sum()) for track in tracks) / FPS / 3600


def save(clips: Sequence[Clip], suspects: Sequence[Suspect], networks: Sequence[TCN]) -> None:
    """Calibrate the networks, write the verifier's file, and print its figures."""
    inputs, hours = held_out_inputs(suspects, networks), everyday_hours(clips)
    weights = calibrate(suspects, inputs, hours)
    save_file(add_prefix("skeleton", stored_tensors(Ensemble(networks))) | {"calibration": weights}, WEIGHTS_FILE)
    report(clips, suspects, inputs @ weights, hours)


if __name__ == "__main__":
    all_clips, all_suspects = read_clips()
    save(all_clips, all_suspects, train_networks(all_clips, all_suspects))
