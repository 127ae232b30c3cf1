"""What `evaluate` leaves in its folder: the page, the figures, each prediction and each split."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wardsight.assess.evaluation import Evaluation
from wardsight.assess.predictions import Prediction
from wardsight.assess.protocols import Split
from wardsight.datasets.samples import Sample
from wardsight.files import whole_file
from wardsight.reports import html
from wardsight.reports.tables import write_table

FIGURES, PREDICTIONS, SPLITS = "figures.json", "predictions.csv", "splits.csv"
NAMES = (html.NAME, FIGURES, PREDICTIONS, SPLITS)
WORST = 24


def write(evaluation: Evaluation, folder: Path) -> None:
    from wardsight.reports import plots  # matplotlib takes half a second to import

    write_tables(
        evaluation.to_json(), [prediction_row(row) for row in evaluation.predictions], evaluation.splits, folder
    )
    cohorts = [
        (f"{each.attribute}: {each.value}", each.figures.accuracy, each.figures.interval, each.reliability_bias.clear)
        for each in evaluation.cohorts
    ]
    wrong = sorted((row for row in evaluation.predictions if not row.right), key=lambda row: -row.confidence)
    html.write_page(
        folder,
        "evaluate.html",
        it=evaluation,
        worst=wrong[:WORST],
        wrong=len(wrong),
        reliability=plots.reliability_diagram(evaluation.reliability),
        cohorts=cohorts and plots.accuracies(cohorts, evaluation.accuracy),
        thresholds=evaluation.events and plots.risk_by_threshold(evaluation.events),
    )


def write_tables(figures: object, predictions: Sequence[dict[str, Any]], splits: Sequence[Split], folder: Path) -> None:
    with whole_file(folder / FIGURES) as path:
        path.write_text(json.dumps(figures, indent=2), encoding="utf-8")
    write_table(folder / PREDICTIONS, predictions)
    write_table(folder / SPLITS, list(_split_rows(splits)))


def prediction_row(row: Prediction) -> dict[str, Any]:
    own = _sample_row(row.sample) | {
        "tested_in": row.split,
        "predicted": row.label,
        "confidence": round(row.confidence, 4),
    }
    own |= {"right": row.right, "trained_on": row.trained_on}
    own |= {f"p({name})": round(score, 4) for name, score in row.scores.items()}
    own |= {f"by {name}": label for name, label in row.parts.items()}
    return own | {f"{name} (cohort)" if name in own else name: value for name, value in row.sample.cohorts}


def _split_rows(splits: Sequence[Split]) -> Iterator[dict[str, Any]]:
    for split in splits:
        for side, samples in (("train", split.train), ("test", split.test)):
            yield from ({"name": split.name, "split": side} | _sample_row(sample) for sample in samples)


def _sample_row(sample: Sample) -> dict[str, Any]:
    start, end = sample.span or (None, None)
    return {"file": str(sample.file), "start": start, "end": end, "subject": sample.subject, "label": sample.label}
