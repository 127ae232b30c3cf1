"""The bouts that watching would find in the training clips, each by the network that has not seen its clip."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import safetensors.numpy
import torch

from wardsight.arrays import Floats
from wardsight.datasets.footage import Footage
from wardsight.features.appearance import NETWORK, embed
from wardsight.files import whole_file
from wardsight.networks.tcn import TCN
from wardsight.recipes.clips import Clip
from wardsight.recipes.examples import Example
from wardsight.recipes.model import fall_of, kinds_of, tick_scores, visual_classes
from wardsight.recipes.progress import Progress, in_parallel, tracked
from wardsight.windows.bouts import Bout, bouts_in
from wardsight.windows.crops import keeps_crop, telling_ticks
from wardsight.windows.window import Window


@dataclass(frozen=True)
class Trial:
    """truth: the class, or None where the labels do not tell. looks: (crops, dimensions) if they were taken."""

    clip: Clip
    view: Footage
    person: int
    bout: Bout
    window: Window
    truth: int | None
    looks: Floats | None = None


def trials_of(
    clips: Sequence[Clip],
    examples: Sequence[Example],
    networks: Sequence[TCN],
    classes: Sequence[str],
    progress: Progress,
) -> list[Trial]:
    known = {(example.clip, example.view, example.person): example for example in examples}
    trials = []
    for clip in tracked(clips, len(clips), "Scoring held-out clips", progress):
        for view in clip.views:
            for person, track in clip.tracks(view).items():
                for bout in bouts_in(
                    track.start, _scores(networks[clip.fold], track), kinds_of(classes), fall_of(classes)
                ):
                    trials.append(Trial(clip, view, person, bout, track, _truth(bout, known.get((clip, view, person)))))
    return trials


def _scores(network: TCN, track: Window) -> Floats:
    with torch.no_grad():
        return tick_scores(track, lambda features: network(torch.from_numpy(features)).numpy())


def _truth(bout: Bout, example: Example | None) -> int | None:
    if example is None:
        return None
    first, stop = (max(tick - example.window.start, 0) for tick in (bout.start, bout.stop))
    targets = example.targets[first:stop]
    if (targets > 0).sum() >= 0.3 * len(bout.scores):
        return example.clip.label
    return 0 if (targets == 0).sum() >= 0.7 * len(bout.scores) else None


def with_looks(trials: Sequence[Trial], classes: Sequence[str], progress: Progress) -> list[Trial]:
    """Add looks to the trials that the appearance head learns from or is measured on."""
    visual, by_view = visual_classes(classes), defaultdict[Footage, list[int]](list)
    for index, trial in enumerate(trials):
        if len(visual) > 1 and trial.view.has_pixels and (trial.truth in visual or not trial.view.view):
            by_view[trial.view].append(index)

    def look(view: Footage) -> dict[int, Trial]:
        wanted = {index: _telling(trials[index]) for index in by_view[view]}
        found = _embeddings(view, {key for keys in wanted.values() for key in keys})
        return {
            i: replace(trials[i], looks=np.stack([found[key] for key in keys])) for i, keys in wanted.items() if keys
        }

    parts = in_parallel(look, list(by_view), "Running the appearance network", progress)
    looked = {index: trial for part in parts for index, trial in part.items()}
    return [looked.get(index, trial) for index, trial in enumerate(trials)]


def _telling(trial: Trial) -> list[tuple[int, int]]:
    ticks = trial.view.sighted[trial.person]
    kept = [tick for tick, previous in zip(ticks, [-1, *ticks], strict=False) if keeps_crop(tick, previous)]
    return [(trial.person, tick) for tick in telling_ticks(trial.bout, kept)]


def _embeddings(view: Footage, wanted: set[tuple[int, int]]) -> dict[tuple[int, int], Floats]:
    """By person and tick. They are cached, and the video is decoded only for those that the cache lacks."""
    path, names = view.cached(f".{NETWORK.name}.safetensors"), {key: "{}-{}".format(*key) for key in wanted}
    stored = safetensors.numpy.load_file(path) if path.exists() else {}
    if missing := {key for key, name in names.items() if name not in stored}:
        stored |= {names[key]: embed([crop])[0].astype(np.float16) for key, crop in view.crops(missing)}
        with whole_file(path) as scratch:
            safetensors.numpy.save_file(stored, scratch)
    return {key: stored[name].astype(np.float32) for key, name in names.items()}
