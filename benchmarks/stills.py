"""Accuracy on pictures, by five folds over `stills/`.

Prompts and settings were settled on the first 20 pictures of each class, so only the other 50 are scored.
`methods.py` gives the figures of scene fusion.
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import DATA

import wardsight

STILLS = DATA / "stills"
FOLDS = wardsight.Protocol("folds", folds=5)
RANDOM_TENTHS = wardsight.Protocol("random", repeats=5, test_share=0.1)
"""This is the protocol of the scene fusion paper."""
BY_CLASS = {folder.name: sorted(folder.iterdir()) for folder in sorted(STILLS.iterdir()) if folder.is_dir()}
SCORED = {file for files in BY_CLASS.values() for file in files[20:]}


def show(title, evaluation):
    rows = [row for row in evaluation.predictions if row.sample.file in SCORED]
    answers = {title: [row.label for row in rows]}
    answers |= {f"  gamma {gamma:g}": [row.relit[gamma] for row in rows] for gamma in rows[0].relit}
    for name, labels in answers.items():
        right = [label == row.sample.label for label, row in zip(labels, rows, strict=True)]
        print(f"{name}: {np.mean(right):.1%} of {len(rows)}, with {labels.count('other')} called other", flush=True)
    print(f"  all rows: mAP {evaluation.mean_average_precision:.3f}, calibration {evaluation.calibration_error:.3f}")
    print(f"  {evaluation.training_seconds:.0f} s a fit; {evaluation.facts}")


def scene_fusion(protocol, settings, device, out):
    """Return the accuracy of `scenefusion`, and that of each of its members and their pairs."""
    evaluation = wardsight.evaluate(
        STILLS, recipe="scenefusion", settings=settings, protocol=protocol, device=device, out=out
    )
    rows = [row for row in evaluation.predictions if row.sample.file in SCORED]
    parts = {part: np.mean([row.parts[part] == row.sample.label for row in rows]) for part in rows[0].parts}
    return {"accuracy": np.mean([row.right for row in rows]), "parts": parts}


def few_shots(shots=5, draws=5):
    """Each draw learns from a few of the first 20, and is tested on the other 50."""
    accuracies = []
    for draw in range(draws):
        rng, lines = random.Random(draw), ["file,label,split"]
        for label, files in BY_CLASS.items():
            lines += [f"{file},{label},train" for file in rng.sample(files[:20], shots)]
            lines += [f"{file},{label},test" for file in files[20:]]
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "labels.csv").write_text("\n".join(lines))
            accuracies.append(wardsight.evaluate(folder, recipe="default").accuracy)
    print(f"default, {shots} of each class: {np.mean(accuracies):.1%} ({min(accuracies):.1%} to {max(accuracies):.1%})")


RUNS = {
    "default": lambda: show("default", wardsight.evaluate(STILLS, recipe="default", protocol=FOLDS, gamma=[0.5, 2])),
    "few": few_shots,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or RUNS:
        RUNS[name]()
