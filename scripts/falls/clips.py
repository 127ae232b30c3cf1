"""These are the training clips for falls and positions, each tracked in several views and cached."""

import csv
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from wardsight.perception.finders import POSES
from wardsight.training.clip_features import ClipFeatures, key_for, prominence
from wardsight.training.datasets.inspection import content_digest
from wardsight.training.views import WORSE_CAMERAS, make_view, worse_camera

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data")).resolve()
PLAIN = "plain"
TRAINING_VIEWS = ("night", "above", "furniture", "blanket")
ROOMS = ("coffee", "lab", "urfall")
"""Each of these is one real room, or a few with the same people, and is left out whole."""


@dataclass(frozen=True)
class Clip:
    """This is one row of a data set.

    group: its room, or else its data set. kind: what happens in it, in the data set's words.
    span: the seconds of its fall, where the data set gives them.
    """

    file: Path
    group: str
    kind: str
    fall: bool
    span: tuple[float, float] | None

    @cached_property
    def digest(self) -> str:
        """This names the file's content, and seeds whatever is drawn for it."""
        return content_digest(self.file)

    @property
    def fold(self) -> str:
        """This is its room. The other clips come from many places, and are dealt into two folds."""
        return self.group if self.group in ROOMS else f"mixed {int(self.digest, 16) % 2 + 1}"

    @property
    def views(self) -> tuple[str, ...]:
        """These are the views in which it is tracked. Those of `WORSE_CAMERAS` only measure."""
        turn = int(self.digest, 16)
        if self.group == "beds":
            return PLAIN, "blanket", TRAINING_VIEWS[turn % 3]
        if self.group not in ROOMS or (self.group == "lab" and self.kind in ("walking", "standing", "jumping")):
            return (PLAIN,)
        if self.fall:
            return PLAIN, TRAINING_VIEWS[turn % 3], *WORSE_CAMERAS
        return PLAIN, TRAINING_VIEWS[turn % 3]

    def features(self, view: str) -> ClipFeatures | None:
        """Return its tracks in a view, or None for a training view of a clip in which nobody was found."""
        plain = ClipFeatures(self.file, key_for(self.digest, POSES), POSES)
        if view == PLAIN:
            return plain
        if view in WORSE_CAMERAS:
            change = worse_camera(view, plain.size)
        elif plain.tracks:
            main = max(plain.tracks.values(), key=prominence)
            rng = np.random.default_rng([int(self.digest, 16), TRAINING_VIEWS.index(view)])
            change = make_view(view, plain.size, main.xyxy[main.present], rng)
        else:
            return None
        # The detector runs again in each view, since losing someone who lies is what must be learnt.
        return ClipFeatures(self.file, key_for(self.digest, POSES, f"detected-{view.replace(' ', '-')}"), POSES, change)


def training_clips() -> Iterator[Clip]:
    """Yield the training rows of the four data sets."""
    for folder in ("rooms", "urfall", "hmdb", "everyday"):
        for row in csv.DictReader((DATA / folder / "labels.csv").read_text().splitlines()):
            if row["split"] == "train":
                fall = row["label"] in ("fall", "fall_floor")
                span = (float(row["start"]), float(row["end"])) if row.get("start") else None
                yield Clip(
                    DATA / folder / row["file"], row.get("room", folder), row.get("kind", row["label"]), fall, span
                )
