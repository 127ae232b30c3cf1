import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import wardsight
from wardsight import InputError, Protocol
from wardsight.actions.bouts import Bout
from wardsight.actions.decisions import Classes
from wardsight.actions.recogniser import Verdict
from wardsight.evaluation.events import VideoLabels, timed_video
from wardsight.pipeline.reading import Reading
from wardsight.recipes.restcn import fit as restcn
from wardsight.training import clip_extractor
from wardsight.training.datasets import inspection
from wardsight.training.datasets.samples import Sample


@pytest.fixture(scope="module")
def scored(run, biisc, table, tmp_path_factory):
    """The built-in model on two new people, and on two clips that it trained on."""
    folder = tmp_path_factory.mktemp("scored")
    rows = biisc(subject=("S002", "S003"), label=("cough", "wave", "call"), pose="standing", view=("front", "left"))
    rows += biisc(subject="S001", label="wave", view="front")
    rows = [row | {"split": ""} for row in rows]
    done = run("evaluate", table(folder / "labels.csv", rows), "--out", folder / "out", "--json", "--miss-cost", 4)
    return folder, done


def test_the_command_prints_one_record_and_writes_its_files(scored):
    folder, done = scored
    [record] = done.records
    assert (done.returncode, record["n"], record["people"], record["costs"]["miss"]) == (0, 14, 3, 4)
    assert 0.5 < record["interval"][0] <= record["accuracy"] <= record["interval"][1]
    assert {cohort["attribute"] for cohort in record["cohorts"]} == {"gender", "pose", "view"}
    assert record == json.loads((folder / "out/figures.json").read_text())
    assert "Clips of each of 3 people" in done.stderr


def test_clips_that_the_model_trained_on_are_flagged(scored):
    folder, done = scored
    rows = list(csv.DictReader((folder / "out/predictions.csv").read_text().splitlines()))
    assert [row["subject"] for row in rows if row["trained_on"] == "True"] == ["s001"] * 2
    assert done.records[0]["leaky"]
    assert "trained on 2 of these files" in done.stderr


def test_its_answers_are_those_of_classify_and_a_second_run_tracks_nothing(scored, monkeypatch):
    monkeypatch.delattr(clip_extractor.ClipExtractor, "track_people")
    monkeypatch.delattr(inspection, "Decoder")
    rows = wardsight.evaluate(scored[0]).predictions[::3]
    for row, result in zip(rows, wardsight.classify([row.sample.file for row in rows]), strict=True):
        assert (row.label, row.confidence) == (result.label, pytest.approx(result.confidence, abs=0.02))


def test_a_browser_draws_the_report_s_plots(require, scored):
    probe = """<script>onload = () => {
      const drawn = [...document.images].filter(picture => picture.naturalWidth > 100);
      document.title = `${drawn.length} plots, ${document.querySelectorAll(".matrix tr").length} rows`;
    }</script>"""
    text = (scored[0] / "out/report.html").read_text().replace("default-src 'none'", "script-src 'unsafe-inline'")
    (page := scored[0] / "probed.html").write_text(text + probe)
    browser = [require(shutil.which("chromium"), "chromium"), "--headless", "--no-sandbox", "--dump-dom"]
    shown = subprocess.run(
        [*browser, "--disable-background-networking", page.as_uri()], capture_output=True, text=True, timeout=90
    )
    assert re.findall("<title>(.*)</title>", shown.stdout) == ["2 plots, 4 rows"]


def test_an_earlier_report_is_not_written_over(run, scored):
    done = run("evaluate", scored[0], "--out", scored[0] / "out")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_timed_labels_give_event_figures_and_a_threshold_for_watch(sample, table, tmp_path):
    *events, unlabelled = wardsight.watch(sample)
    rows = [{"file": sample, "label": event.label, "start": event.start, "end": event.end} for event in events]
    rows.append(rows[0] | {"label": "fall", "start": 0, "end": 0.4})
    it = wardsight.evaluate(table(tmp_path / "labels.csv", rows), out=tmp_path / "out")
    assert (it.events.actions, it.events.usual.found, it.events.usual.false_alarms) == (len(rows), len(events), 1)
    assert [it.predictions[row].right for row in (0, 1, -1)] == [True, True, False]
    assert any("may be optimistic" in note for note in it.notes)
    stricter = {unlabelled.label: min(1, unlabelled.confidence + 0.001)}
    assert unlabelled not in list(wardsight.watch(sample, threshold=stricter))
    given = wardsight.evaluate(tmp_path / "labels.csv", threshold=stricter).events.given
    assert (given.false_alarms, given.found) == (0, len(list(wardsight.watch(sample, threshold=given.option))))


def test_no_test_sample_reaches_fit(biisc, table, tmp_path, monkeypatch):
    rows, fitted = biisc(subject=("S001", "S007", "S008"), label="wave", pose="standing", view="front"), []

    def fit(samples, settings, run):
        fitted.append({sample.subject for sample in samples})
        return restcn.fit(samples, settings, run)

    monkeypatch.setattr(restcn, "TRAINER", replace(restcn.TRAINER, fit=fit))
    plan, settings = Protocol("leave-one-out"), {"steps": 20, "filters": 4}
    it = wardsight.evaluate(
        table(tmp_path / "a.csv", rows), recipe="restcn", settings=settings, protocol=plan, out=tmp_path
    )
    assert fitted == [{"s007", "s008"}, {"s001", "s008"}, {"s001", "s007"}]
    assert [(row.split, row.sample.subject) for row in it.predictions] == [(s, s) for s in ("s001", "s007", "s008")]
    assert list(it.parts) == ["block 1", "block 2", "block 3", "block 4", "fusion"]
    assert len((tmp_path / "splits.csv").read_text().splitlines()) == 1 + 3 * 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"recipe": "restcn", "model": "."}, "not both"),
        ({"protocol": "folds"}, "go with --recipe"),
        ({"recipe": "resnet"}, "no such recipe"),
        ({"recipe": "restcn", "settings": {"epochs": 3}}, "epochs: restcn has no such setting; it has as_written"),
        ({"recipe": "restcn", "settings": {"steps": "many"}}, "steps: Input should be a valid integer"),
        ({"recipe": "restcn", "device": "tpu"}, "neither cpu nor"),
        ({"model": "."}, "not a model folder"),
    ],
)
def test_wrong_options_are_refused_before_the_data_is_read(options, cause):
    with pytest.raises(InputError, match=cause):
        wardsight.evaluate("nowhere", **options)


def test_a_bout_in_a_gap_is_scored_only_as_a_fall_since_watch_reports_no_other():
    classes = Classes(("other", "cough", "fall"))
    bouts = [Bout(start, np.zeros((20, 3))) for start in (0, 60)]
    verdicts = [Verdict(1, bout, np.array([0.1, 0.8, 0.1]), None) for bout in bouts]
    video = timed_video(
        Reading(classes, [*verdicts, wardsight.Gap("", 5, 10, "slow")]),
        VideoLabels([Sample(Path("a.mp4"), "other")]),
        100,
    )
    assert ([candidate.label for candidate in video.candidates], video.seconds) == (["cough", "fall"], 5)
