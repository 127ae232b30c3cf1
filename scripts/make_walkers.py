"""Write `walkers.tracks`: the poses of the people in HMDB51's training clips of walking, one clip after another."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from wardsight.datasets.footage import footage_of
from wardsight.datasets.survey import read_samples, survey
from wardsight.people.finders import POSES
from wardsight.people.trackfile import TrackWriter
from wardsight.recipes.default.walkers import WALKERS
from wardsight.runtime.progress import silent

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data"))

if __name__ == "__main__":
    clips = [sample for sample in read_samples(DATA / "hmdb", ["walk"]) if not sample.test]
    tick = number = 0
    with closing(TrackWriter(WALKERS)) as writer:
        for sample in survey(clips, silent, opening_test=False).samples:
            for footage in footage_of(sample.file, sample.digest, POSES, ("plain", "night")):
                for people in footage.people():
                    poses = people.poses.round(1)
                    poses[..., 2] = poses[..., 2].round()
                    writer.add(replace(people, tick=tick + people.tick, ids=people.ids + number, poses=poses))
                tick, number = tick + footage.ticks + 10, number + max(footage.tracks, default=0)
