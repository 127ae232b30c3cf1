"""Write `walkers.tracks`: the poses of the people in HMDB51's training clips of walking, one clip after another."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from wardsight.perception.finders import POSES
from wardsight.recipes.default.walkers import WALKERS
from wardsight.runtime.progress import silent
from wardsight.sources.trackfile import TrackWriter
from wardsight.training.clip_features import clip_features_of
from wardsight.training.datasets.inspection import inspect_dataset
from wardsight.training.datasets.reading import read_samples

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data"))

if __name__ == "__main__":
    clips = [sample for sample in read_samples(DATA / "hmdb", ["walk"]) if not sample.test]
    tick = number = 0
    with closing(TrackWriter(WALKERS)) as writer:
        for sample in inspect_dataset(clips, silent, opening_test=False).samples:
            for clip_features in clip_features_of(sample.file, sample.digest, POSES, ("plain", "night")):
                for people in clip_features.people():
                    poses = people.poses.round(1)
                    poses[..., 2] = poses[..., 2].round()
                    writer.add(replace(people, tick=tick + people.tick, ids=people.ids + number, poses=poses))
                tick, number = tick + clip_features.ticks + 10, number + max(clip_features.tracks, default=0)
