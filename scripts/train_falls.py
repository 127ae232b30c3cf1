"""This script trains the position head and the fall detector, from training rows of four data sets.

It then prints how they do in each room when that room is left out of training, through the product's own recogniser.
Run it as `WARDSIGHT_DATA=FOLDER python scripts/train_falls.py`. The first run tracks and embeds the clips, which takes
about an hour on two cores with bf16. That is cached, and later runs take a few minutes.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from falls.cached_views import CachedView
from falls.cases import Case, cases_in
from falls.clips import PLAIN, ROOMS, Clip, training_clips
from falls.conditions import fit_conditions
from falls.position_head import Examples, fit_head
from falls.position_labels import examples_in
from falls.scenery import scenery, training_rooms
from safetensors.numpy import save_file

from wardsight.actions.decisions import Classes
from wardsight.actions.fall_recogniser import FallRecogniser
from wardsight.actions.falls.detector import WEIGHTS_FILE, FallDetector
from wardsight.actions.thresholds import THRESHOLD
from wardsight.core.frame import FPS
from wardsight.core.labels import FALL, OTHER
from wardsight.perception import things
from wardsight.perception.position import CLASSES, HEAD_FILE, NOBODY, POSTER, PositionHead
from wardsight.runtime.progress import in_parallel, silent
from wardsight.training.views import WORSE_CAMERAS


def views_of(clip: Clip) -> list[CachedView]:
    """Return a clip's views, with the examples of their positions embedded."""
    views = [CachedView(clip, name, features) for name in clip.views if (features := clip.features(name))]
    for view in views:
        if view.name not in WORSE_CAMERAS:
            view.embed(example.picture for example in examples_in(view))
    return views


class Trainer:
    """This fits a detector without any one fold. The conditions learn from heads that have not seen their cases."""

    def __init__(self, views: Sequence[CachedView]) -> None:
        models = [view for view in views if view.clip.group in ("everyday", "hmdb") and view.features.tracks]
        rooms = in_parallel(lambda row: scenery(row, models), training_rooms(), "Empty rooms", silent)
        self.examples, self.cases = Examples.joined([Examples.of(views), *rooms]), cases_in(views)
        self.head_without = cache(self._fit_head)

    def _fit_head(self, folds: frozenset[str]) -> PositionHead:
        return fit_head(self.examples.rows(~np.isin(self.examples.folds, list(folds))))

    def detector_without(self, *folds: str) -> FallDetector:
        """Return a detector that has seen nothing of these folds."""
        cases = [case for case in self.cases if case.folds.isdisjoint(folds)]
        features = [
            [look.features(self.head_without(frozenset({*folds, look.view.clip.fold}))) for look in case.looks]
            for case in cases
        ]
        return FallDetector(self.head_without(frozenset(folds)), fit_conditions(cases, features))


def count_falls(view: CachedView, detector: FallDetector) -> int:
    """Return how many falls the product reports in a view."""
    recogniser = FallRecogniser(detector, Classes([OTHER, FALL]), THRESHOLD, embed=view.embed_frame)
    verdicts = [found for frame, people in view.steps for found in recogniser.add(frame, people)]
    return sum(verdict.probabilities[1] >= THRESHOLD for verdict in [*verdicts, *recogniser.finish()])


def report_falls(views: Sequence[CachedView], detectors: dict[str, FallDetector]) -> None:
    """Print the falls that are found and the other clips that are flagged, by a detector that has not seen them."""
    counts = in_parallel(lambda view: count_falls(view, detectors[view.clip.fold]), views, "Scoring", silent)
    table = defaultdict[str, list[tuple[CachedView, int]]](list)
    for view, count in zip(views, counts, strict=True):
        if view.name == PLAIN:
            table[view.clip.group].append((view, count))
        elif view.name in WORSE_CAMERAS or view.clip.group in (*ROOMS, "beds"):
            table[view.name].append((view, count))
    print("| Left out | Falls found | Found twice | Other clips flagged | Their hours | Wrong |\n" + "|---" * 6 + "|")
    for title, rows in sorted(table.items()):
        falls, others = ([count for view, count in rows if view.clip.fall == fall] for fall in (True, False))
        hours = sum(view.features.ticks for view, _ in rows if not view.clip.fall) / FPS / 3600
        wrong = [view.clip.file.stem for view, count in rows if bool(count) != view.clip.fall]
        print(
            f"| {title} | {np.count_nonzero(falls)} of {len(falls)} | {sum(count > 1 for count in falls)} "
            f"| {np.count_nonzero(others)} of {len(others)} | {hours:.2f} | {' '.join(wrong[:8])} |"
        )


def report_invented(cases: Sequence[Case], detectors: dict[str, FallDetector]) -> None:
    """Print the share of each kind of invented case that is called a fall."""
    called = defaultdict[str, list[bool]](list)
    for case in cases:
        if len(case.looks) == 1 and case.looks[0].descent is not case.looks[0].pictured.descent:
            [look] = case.looks
            detector = detectors[look.view.clip.fold]
            called[case.kind].append(detector.weigh(look.features(detector.head)) >= THRESHOLD)
    print("\nInvented, and called a fall:", *(f"{kind} {np.mean(each):.0%};" for kind, each in called.items()))


def report_positions(examples: Examples, detectors: dict[str, FallDetector]) -> None:
    """Print how the examples that have one sure position are read, by a head that has not seen them."""
    probabilities = np.zeros(examples.allowed.shape)
    for fold, detector in detectors.items():
        own = examples.folds == fold
        probabilities[own] = np.exp(detector.head(examples.embeddings[own], examples.cues[own]))
    read = probabilities.argmax(1)
    print(f"\n| Position | Crops | {' | '.join(CLASSES)} |\n" + "|---" * (len(CLASSES) + 2) + "|")
    for index, name in enumerate(CLASSES):
        sure = examples.allowed[:, index] & (examples.allowed.sum(1) == 1)
        shares = np.bincount(read[sure], minlength=len(CLASSES)) / max(sure.sum(), 1)
        print(f"| {name} | {sure.sum()} | {' | '.join(f'{share:.0%}' for share in shares)} |")
    posters, people = examples.allowed[:, POSTER], ~examples.allowed[:, [NOBODY, POSTER]].any(1)
    sure = probabilities[:, POSTER] >= things.SETTINGS.poster
    for title, rows in (("posters", posters), ("people", people)):
        print(f"Surely a poster: {sure[rows].sum()} of {rows.sum()} {title}")


if __name__ == "__main__":
    all_views = [view for views in in_parallel(views_of, list(training_clips()), "Clips", silent) for view in views]
    trainer = Trainer([view for view in all_views if view.name not in WORSE_CAMERAS])
    shipped = trainer.detector_without()
    save_file(vars(shipped.head), HEAD_FILE)
    WEIGHTS_FILE.write_text(json.dumps(shipped.conditions, indent=2) + "\n")
    held_out = {fold: trainer.detector_without(fold) for fold in sorted({view.clip.fold for view in all_views})}
    report_falls(all_views, held_out)
    report_invented(trainer.cases, held_out)
    report_positions(trainer.examples, held_out)
