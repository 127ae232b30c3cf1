"""These functions draw the reports' plots. Each returns an SVG picture as a data URL, to embed in the page."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wardsight.core.arrays import Floats
from wardsight.evaluation.bootstrap import Interval
from wardsight.evaluation.events import EventFigures
from wardsight.evaluation.metrics import Bin

BLUE, RED, GREY = "#2f6fde", "#d6293e", "#8794a1"
_STYLE = {
    "svg.fonttype": "none", "svg.hashsalt": "wardsight", "font.family": "sans-serif", "font.size": 9,
    "text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
}  # fmt: skip


def reliability_diagram(bins: Sequence[Bin]) -> str:
    """Plot each bin's accuracy against its mean confidence."""
    with _figure(4.6, 3.6) as figure:
        axes = figure.add_subplot(xlim=(0, 1.04), ylim=(-0.04, 1.08), xlabel="Confidence", ylabel="Right")
        confidence = [each.confidence for each in bins]
        accuracy = [each.accuracy for each in bins]
        most = max(each.n for each in bins)
        axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="perfectly calibrated")
        axes.plot(confidence, accuracy, color=BLUE, linewidth=1)
        axes.scatter(confidence, accuracy, [15 + 150 * each.n / most for each in bins], BLUE, label="rows, by area")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="upper left")
        return _data_url(figure)


def accuracies(rows: Sequence[tuple[str, float, Interval, bool]], usual: float) -> str:
    """Plot accuracies with their intervals, one to a row.

    rows: each has a name, an accuracy, its interval, and whether to mark it in red.
    usual: the accuracy at which to draw a dashed line.
    """
    with _figure(7, 0.8 + 0.28 * len(rows)) as figure:
        axes = figure.add_subplot(xlabel="Accuracy, with its 95% interval", ylim=(len(rows) - 0.4, -0.6))
        axes.axvline(usual, linestyle="--", color=GREY, linewidth=1)
        for place, (_, accuracy, interval, marked) in enumerate(rows):
            axes.plot(interval, [place, place], color=RED if marked else BLUE, linewidth=2)
            axes.plot(accuracy, place, "o", color=RED if marked else BLUE)
        axes.set_yticks(range(len(rows)), [name[:48] for name, *_ in rows])
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        return _data_url(figure)


def accuracy_by_speed(rows: Sequence[tuple[str, float, float]]) -> str:
    """Plot each method's accuracy against its speed.

    rows: each has a name, its clips a second and its accuracy.
    """
    with _figure(7, max(3.2, 0.25 * len(rows))) as figure:
        axes = figure.add_subplot(xlabel="Clips a second", ylabel="Accuracy")
        for place, (name, speed, accuracy) in enumerate(rows):
            axes.plot(speed, accuracy, "osD^"[place // 10 % 4], label=name[:48])
        axes.set_xlim(left=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        figure.legend(loc="outside right upper")
        return _data_url(figure)


def risk_by_threshold(events: EventFigures) -> str:
    """Plot risk and recall against the threshold, and mark the threshold of least risk."""
    with _figure(7, 2.8) as figure:
        axes = figure.add_subplot(xlabel="Threshold", xlim=(0, 1))
        thresholds = [point.threshold for point in events.curve]
        axes.plot(thresholds, [point.risk for point in events.curve], color=RED, label="risk")
        axes.plot(thresholds, [point.recall for point in events.curve], color=BLUE, label="recall")
        axes.axvline(events.best.threshold, linestyle="--", color=GREY, linewidth=1, label="least risk")
        axes.set_ylim(bottom=0)
        figure.legend(loc="outside right upper")
        return _data_url(figure)


def scatter(points: Floats, labels: Sequence[str], right: Sequence[bool]) -> str:
    """Plot (n, 2) points by their true label, with a ring around each that was not answered `right`."""
    names = sorted(set(labels))
    truths = np.array(labels)
    wrong = ~np.array(right)
    with _figure(8, 5.5) as figure:
        axes = figure.add_subplot()
        axes.set_axis_off()
        for place, name in enumerate(names):
            axes.plot(*points[truths == name].T, "osD^v"[place // 10 % 5], markersize=3.5, label=name[:32])
        axes.plot(*points[wrong].T, "o", markersize=9, color="black", fillstyle="none", mew=0.6, label="wrong answer")
        figure.legend(loc="outside right upper", ncols=1 + len(names) // 26)
        return _data_url(figure)


@contextmanager
def _figure(width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure((width, height), layout="constrained")


def _data_url(figure: Figure) -> str:
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
