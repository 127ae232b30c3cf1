"""Sight and sound together: who a heard cough goes to, and what sound does to the coughs that are seen.

Usage: python benchmarks/joined.py test|train|fit [pairs] [everyday] [cost]

`fit` prints the weights of `actions/attribution.py`, from training rows. Tracks are kept in the feature cache, so only
a first run tracks anyone. BIISC has neither sound nor times: its coughs get recorded ones, at the moment that the
model's skeleton network likes best, moved by up to half a second.
"""

import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

import av
import numpy as np
from common import SYMPTOMS, rows
from scipy.optimize import minimize
from scipy.special import expit

from wardsight.actions import attribution
from wardsight.actions.crop_buffer import NotEncodedError
from wardsight.api.inputs import model_in
from wardsight.core.frame import FPS
from wardsight.core.records import Event, Summary
from wardsight.core.sound import RATE
from wardsight.perception.finders import POSES
from wardsight.pipeline.accounting import account_for_time
from wardsight.pipeline.joining import join_sight_and_sound
from wardsight.pipeline.listening import RecordingListener, listen
from wardsight.pipeline.observations import Seen
from wardsight.pipeline.recognition import recognise_actions
from wardsight.runtime.cache import cache_folder
from wardsight.sources.sound import SoundChunk, recorded_sound
from wardsight.sources.source import Source
from wardsight.training.clip_features import ClipFeatures, key_for, prominence
from wardsight.training.datasets.inspection import content_digest

PAIRS = 60
WIDTH = 480
"""Of a BIISC clip."""


def features_of(file):
    return ClipFeatures(Path(file), key_for(content_digest(Path(file)), POSES), POSES)


def sound_of(file):
    return list(recorded_sound(Source.at(file), threading.Event()))


def samples_of(file):
    return np.concatenate([chunk.samples for chunk in sound_of(file) if chunk])


def has_sound(file):
    with av.open(file) as container:
        return bool(container.streams.audio)


def sight(model, features):
    """All that sight observes of a clip. Its video is decoded only for crops that the cache lacks."""
    crops = features.encodings(model.crop_encoder) if model.crop_encoder else None

    def observed(steps):
        stream = [*(Seen(people, frame) for frame, people in steps), Summary("")]
        return list(recognise_actions(stream, model, cached=crops))

    try:
        return observed((None, people) for people in features.people())
    except NotEncodedError:
        observations = observed(features.steps())
        features.keep(model.crop_encoder, crops)
        return observations


def symptoms(model, observations, chunks=()):
    """The coughs and sneezes that `watch` reports of these observations with this sound."""
    listener = RecordingListener(chunks, model.sound_detector)

    def with_sound():
        for each in observations:
            if isinstance(each, Seen):
                yield from listener.until(each.people.tick / FPS)
            elif isinstance(each, Summary):
                yield from listener.finish()
            yield each

    stream = account_for_time(join_sight_and_sound(with_sound(), model), "")
    return [each for each in stream if isinstance(each, Event) and each.label in SYMPTOMS]


def moment_of(model, track, labels=SYMPTOMS):
    """The middle, in seconds, of where the skeleton network finds these labels in a track."""
    scores = np.exp(model.score(track, None))[:, [model.classes.names.index(name) for name in labels]].sum(1)
    return (track.start + np.average(np.arange(len(track)), weights=scores**2 + 1e-30)) / FPS


def loudest_second(samples):
    """The second around the loudest moment, faded at its ends."""
    peak = np.convolve(samples**2, np.ones(RATE // 10), "same").argmax()
    return np.pad(samples, RATE)[peak + RATE - RATE // 4 :][:RATE] * np.minimum(np.hanning(RATE) * 10, 1)


def room(seconds, rng, level=3e-4):
    return (level * rng.normal(size=round(seconds * RATE))).astype(np.float32)


def with_cough(seconds, cough, moment, rng):
    samples = room(seconds + 1, rng)
    first = round(np.clip(moment - 0.5, 0, seconds - 0.5) * RATE)
    samples[first : first + RATE] += cough
    return [SoundChunk(0, samples[: round(seconds * RATE)])]


def composite(left, right, length_of):
    """Two clips side by side, as a video in the cache. The other clip is repeated to the length of `length_of`."""
    path = cache_folder() / "pairs" / f"{Path(left).stem}+{Path(right).stem}.mp4"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        inputs = [word for file in (left, right) for word in ("-stream_loop", str(-(file != length_of)), "-i", file)]
        stack = ["-filter_complex", "hstack=shortest=1", "-preset", "veryfast", "-crf", "20", "-threads", "1"]
        subprocess.run(["ffmpeg", "-v", "error", *inputs, *stack, path], check=True)
    return path


def pairs(split):
    """Yield videos in which one person coughs or sneezes beside another who does not, with the first one's side."""
    rng, clips = np.random.default_rng(0), rows("biisc", split)
    acting = [row for row in clips if row["label"] in SYMPTOMS]
    for place, row in enumerate(acting[:: len(acting) // PAIRS]):
        others = [each for each in clips if each["label"] not in SYMPTOMS and each["subject"] != row["subject"]]
        side, other = place % 2, others[rng.integers(len(others))]["file"]
        yield composite(*[row["file"], other][:: 1 - 2 * side], row["file"]), side


def outcome(people, halves, side):
    sides = {halves.get(person) for person in people}
    return "not heard" if not people else "wrong" if 1 - side in sides else "right" if side in sides else "nobody"


def side_by_side(model, split):
    """Who a recorded cough goes to, and what other sound does to the cough that is seen."""
    rng, sounds = np.random.default_rng(0), rows("sound", split)
    coughs = [row["file"] for row in sounds if "covid19" in row["file"]]
    speech = [row["file"] for row in sounds if row["kind"] == "read speech"]
    went, by_movement, left_of = Counter(), Counter(), Counter()
    for place, (video, side) in enumerate(pairs(split)):
        features = features_of(video)
        observations, seconds = sight(model, features), features.ticks / FPS
        halves = {number: np.median(t.xyxy[t.present][:, ::2]) // WIDTH for number, t in features.tracks.items()}
        own = [track for number, track in features.tracks.items() if halves[number] == side]
        moment = (moment_of(model, max(own, key=prominence)) if own else seconds / 2) + rng.uniform(-0.5, 0.5)
        sound = with_cough(seconds, loudest_second(samples_of(coughs[place])), moment, rng)
        heard = [event for event in symptoms(model, observations, sound) if event.evidence != "sight"]
        went[outcome([event.person for event in heard], halves, side)] += 1
        mover = attribution.owner_of(moment - 0.4, moment + 0.4, features.tracks, dict.fromkeys(halves, 0.0))
        by_movement[outcome([mover], halves, side)] += 1
        beds = {
            "no sound": [],
            "digital silence": [SoundChunk(0, room(seconds, rng, 0))],
            "hiss": [SoundChunk(0, room(seconds, rng, 10 ** rng.uniform(-4.5, -2)))],
            "speech": [SoundChunk(0, np.resize(samples_of(speech[place]), round(seconds * RATE)))],
        }
        left_of.update(name for name, chunks in beds.items() if symptoms(model, observations, chunks))
    print(f"Side by side, {went.total()} pairs. The cough's sound went to: {dict(went.most_common())}")
    print(f"By movement alone, without sight's scores: {dict(by_movement.most_common())}")
    print(f"Of those pairs, with a cough or sneeze reported under: { {name: left_of[name] for name in beds} }")


def everyday(model, split):
    """Everyday video with its own sound; and with a cough from out of view, every 3 s, in place of the detector."""
    counts, seconds, given = Counter(), 0.0, Counter()
    for row in rows("everyday", split):
        if not has_sound(row["file"]):
            continue
        features = features_of(row["file"])
        observations = sight(model, features)
        seconds += features.ticks / FPS
        counts["without sound"] += len(symptoms(model, observations))
        for event in symptoms(model, observations, sound_of(row["file"])):
            counts[f"with sound: {event.evidence}"] += 1
            print(f"  {row['file']}: {event.label} at {event.start}, {event.evidence}, {event.confidence}")
        for start in np.arange(1, features.ticks / FPS - 1, 3):
            unsuspected = dict.fromkeys(features.tracks, 0.0)
            given[attribution.owner_of(start, start + 0.7, features.tracks, unsuspected) is not None] += 1
    with_sound = counts.total() - counts["without sound"]
    print(f"Everyday video, {seconds / 60:.1f} minutes: {with_sound} with sound; {dict(counts)}")
    print(f"A cough from out of view went, by movement, to someone in it: {given[True]} of {given.total()}")


def cost(model, split):
    """The processor time to decode and listen."""
    files = [row["file"] for row in rows("everyday", split) if "urfunny" in row["file"]]
    model.sound_detector.hear(np.zeros(RATE, np.float32))
    started = time.process_time()
    streams = (listen(recorded_sound(Source.at(file), threading.Event()), model.sound_detector) for file in files)
    seconds = sum(heard.end - heard.start for stream in streams for heard in stream)
    print(f"Listening: {(time.process_time() - started) / seconds:.2%} of a core, over {seconds:.0f} s")


def moments(model, rng):
    """Yield a kind, a subject and the cues of each training moment: coughs, other actions, and any time of any clip."""

    def cues(track, moment):
        length = rng.uniform(0.3, 1.3)
        return attribution.movement_cues(track, moment - length / 2, moment + length / 2)

    for row in rows("biisc", "train"):
        track = max(features_of(row["file"]).tracks.values(), key=prominence)
        moment, kind = moment_of(model, track, [row["label"]]), "cough" if row["label"] in SYMPTOMS else "other action"
        for _ in range(4 if kind == "cough" else 1):
            yield kind, row["subject"], cues(track, moment + rng.uniform(-0.5, 0.5))
        if kind != "cough":
            yield "around an action", row["subject"], cues(track, rng.uniform(track.start, track.stop) / FPS)
    for row in rows("everyday", "train"):
        for track in features_of(row["file"]).tracks.values():
            for tick in rng.uniform(track.start, track.stop, len(track) // 15):
                yield "everyday", row["subject"], cues(track, tick / FPS)


def fit(model):
    """Logistic regression in which coughs weigh as much as the rest. Standing out from one's background never harms."""
    known = [each for each in moments(model, np.random.default_rng(0)) if each[2] is not None]
    kinds, subjects, cues = map(np.array, zip(*known, strict=True))
    truths, counts = kinds == "cough", Counter(kinds)
    shares = {"cough": 0.5, "other action": 0.1, "around an action": 0.1, "everyday": 0.3}
    weights = np.array([shares[kind] / counts[kind] for kind in kinds])
    inputs = np.column_stack([cues, np.ones(len(cues))])
    bounds = [(0 if place % 2 else None, None) for place in range(cues.shape[1])] + [(None, None)]

    def fitted(chosen):
        def loss(values):
            odds = inputs[chosen] @ values
            penalty = 0.002 * values * (np.arange(len(values)) < cues.shape[1])
            value = weights[chosen] @ (np.logaddexp(0, odds) - truths[chosen] * odds) + penalty @ values / 2
            return value, inputs[chosen].T @ (weights[chosen] * (expit(odds) - truths[chosen])) + penalty

        return minimize(loss, np.zeros(inputs.shape[1]), jac=True, bounds=bounds).x

    folds, given = np.unique(subjects, return_inverse=True)[1] % 5, defaultdict(list)
    for fold in range(5):
        shares_held_out = expit(inputs[folds == fold] @ fitted(folds != fold))
        for kind, share in zip(kinds[folds == fold], shares_held_out, strict=True):
            given[str(kind)].append(share >= attribution.MIN_SHARE)
    print(
        "Given the sound, alone in view and held out:", {k: f"{np.mean(v):.0%} of {len(v)}" for k, v in given.items()}
    )
    *values, bias = fitted(folds >= 0).round(2).tolist()
    print(f"WEIGHTS = np.array({values})\nBIAS = {bias}")


if __name__ == "__main__":
    split, *chosen = sys.argv[1:] or sys.exit(__doc__)
    model, parts = model_in(None), {"pairs": side_by_side, "everyday": everyday, "cost": cost}
    model.fall_detector = None  # it has no bearing on coughs, and would need every picture
    if split == "fit":
        fit(model)
    else:
        for name in chosen or parts:
            parts[name](model, split)
