"""Build the sample recording: poses read from five training clips, set side by side. It holds no picture."""

from contextlib import closing

import numpy as np
from train_builtin import BUILTIN, DATA

from wardsight.core.people import People
from wardsight.core.window import Window
from wardsight.perception.finders import POSES
from wardsight.runtime.progress import silent
from wardsight.sources.trackfile import TrackWriter
from wardsight.training.clip_features import clip_features_of
from wardsight.training.datasets.inspection import inspect_dataset
from wardsight.training.datasets.samples import Sample

SIZE = (1280, 290)
SCENE = [  # the clip, its first tick, and how far it is moved to the right
    ("biisc/videos/S001_M_COUG_STD_FCE.avi", 0, -100),
    ("biisc/videos/S010_F_WAVE_STD_FCE.avi", 20, 150),
    ("biisc/videos/S011_F_DRIN_STD_RGT.avi", 55, 400),
    ("biisc/videos/S013_F_SNEE_STD_LFT.avi", 100, -50),
    ("urfall/videos/fall-01.mp4", 130, 900),
]


def first_track(file: str) -> Window:
    """Return the track of the first person in a clip of the data folder."""
    [sample] = inspect_dataset([Sample(DATA / file, "other")], silent, opening_test=False).samples
    return next(clip_features_of(sample.file, sample.digest, POSES)).tracks[1]


if __name__ == "__main__":
    tracks = [first_track(file) for file, _, _ in SCENE]
    with closing(TrackWriter(BUILTIN.with_name("sample.tracks"))) as writer:
        for tick in range(max(start + len(track) for track, (_, start, _) in zip(tracks, SCENE, strict=True))):
            shown = [
                (number, track.xyxy[at] + [right, 0, right, 0], track.poses[at] + [right, 0, 0, 0], track.metre[at])
                for number, (track, (_, start, right)) in enumerate(zip(tracks, SCENE, strict=True), 1)
                if 0 <= (at := tick - start) < len(track) and track.present[at]
            ]
            writer.add(People(tick, tick + 1, SIZE, *map(np.array, zip(*shown, strict=True))))
