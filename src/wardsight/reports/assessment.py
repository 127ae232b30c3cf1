"""This module writes the folder of `evaluate` or `compare`: the report, the figures, each prediction and each split."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wardsight.core.files import atomic_write
from wardsight.evaluation import embedding
from wardsight.evaluation.comparison import Contender
from wardsight.evaluation.evaluation import Evaluation
from wardsight.evaluation.predictions import Prediction
from wardsight.evaluation.protocols import Split
from wardsight.reports import html
from wardsight.reports.comparison_table import COHORT_MARK, COMPARED, by_cohort, by_person, compared
from wardsight.reports.tables import write_table
from wardsight.training.datasets.samples import Sample

FIGURES = "figures.json"
PREDICTIONS = "predictions.csv"
SPLITS = "splits.csv"
NAMES = (html.NAME, FIGURES, PREDICTIONS, SPLITS)
WORST = 24
"""The report lists this many wrong answers, the most confident first."""


def write(evaluation: Evaluation, folder: Path) -> None:
    """Write an evaluation's report and tables to a folder."""
    from wardsight.reports import plots

    _write_tables(
        evaluation.to_json(), [_prediction_row(row) for row in evaluation.predictions], evaluation.splits, folder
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
        spread=_embedding_plot(evaluation.predictions),
        thresholds=evaluation.events and plots.risk_by_threshold(evaluation.events),
    )


def _embedding_plot(predictions: Sequence[Prediction]) -> str | None:
    """Return a t-SNE plot of the predictions' features, or None if too few have any."""
    from wardsight.reports import plots

    rows = list({row.sample: row for row in predictions if row.features is not None}.values())
    if len(rows) < embedding.MIN_PICTURES:
        return None
    rows = rows[:: math.ceil(len(rows) / embedding.MAX_PICTURES)]
    points = embedding.tsne(np.array([row.features for row in rows]))
    return plots.scatter(points, [row.sample.label for row in rows], [row.right for row in rows])


def write_comparison(contenders: Sequence[Contender], folder: Path) -> None:
    """Write a comparison's report and tables to a folder."""
    from wardsight.reports import plots

    evaluations = [each.evaluation for each in contenders]
    rows = [{"method": it.model} | _prediction_row(row) for it in evaluations for row in it.predictions]
    _write_tables([each.to_json() for each in contenders], rows, evaluations[0].splits, folder)
    accuracies = [(each.name, each.evaluation.accuracy, each.evaluation.interval, each.clear) for each in contenders]
    speeds = [(c.name, c.clips_per_second, c.evaluation.accuracy) for c in contenders if c.clips_per_second]
    html.write_page(
        folder,
        "compare.html",
        contenders=contenders,
        headings=COMPARED,
        rows=list(map(compared, contenders)),
        cohorts=by_cohort(contenders),
        cohort_mark=COHORT_MARK,
        people=by_person(contenders),
        notes=dict.fromkeys(note for it in evaluations for note in it.notes),
        errors=dict.fromkeys(error for it in evaluations for error in it.errors),
        accuracies=plots.accuracies(accuracies, max(it.accuracy for it in evaluations)),
        speeds=speeds and plots.accuracy_by_speed(speeds),
    )


def _write_tables(
    figures: object, predictions: Sequence[dict[str, Any]], splits: Sequence[Split], folder: Path
) -> None:
    with atomic_write(folder / FIGURES) as path:
        path.write_text(json.dumps(figures, indent=2), encoding="utf-8")
    write_table(folder / PREDICTIONS, predictions)
    write_table(folder / SPLITS, list(_split_rows(splits)))


def _prediction_row(row: Prediction) -> dict[str, Any]:
    own = _sample_row(row.sample) | {
        "tested_in": row.split,
        "predicted": row.label,
        "confidence": round(row.confidence, 4),
    }
    own |= {"right": row.right, "trained_on": row.trained_on}
    own |= {f"p({name})": round(score, 4) for name, score in row.scores.items()}
    own |= {f"by {name}": label for name, label in row.parts.items()}
    own |= {f"at gamma {gamma:g}": label for gamma, label in row.relit.items()}
    return own | {f"{name} (cohort)" if name in own else name: value for name, value in row.sample.cohorts}


def _split_rows(splits: Sequence[Split]) -> Iterator[dict[str, Any]]:
    for split in splits:
        for side, samples in (("train", split.train), ("test", split.test)):
            yield from ({"name": split.name, "split": side} | _sample_row(sample) for sample in samples)


def _sample_row(sample: Sample) -> dict[str, Any]:
    start, end = sample.span or (None, None)
    return {"file": str(sample.file), "start": start, "end": end, "subject": sample.subject, "label": sample.label}
