"""The `watch` command and call: output files, stopping, and what is kept."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from contextlib import closing
from dataclasses import replace

import av
import numpy as np
import pytest

import wardsight
from wardsight.actions.bouts import bouts_in
from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.model_folder import BUILTIN
from wardsight.actions.recogniser import Recogniser, Verdict
from wardsight.core.window import whole_tracks
from wardsight.pipeline.accounting import TimeAccount
from wardsight.recipes import load_model
from wardsight.sources.trackfile import TrackWriter, read_tracks


def test_the_sample_plays(run, sample):
    done = run("watch", sample)
    assert done.returncode == 0
    assert done.stdout.split()[:4] == ["Start", "End", "Person", "Event"]
    assert {"cough", "wave", "fall"} <= {line.split()[3] for line in done.stdout.splitlines()}


def test_output_files_agree_with_what_is_printed(run, clip, tmp_path):
    done = run("watch", clip, "--out", tmp_path, "--json")
    [event] = done.records
    assert list(event) == ["source", "person", "label", "start", "end", "confidence", "scores", "box", "evidence"]
    assert {path.name for path in tmp_path.iterdir()} == {"events.csv", "events.jsonl", "rates.csv", "report.html"}
    assert json.loads((tmp_path / "events.jsonl").read_text()) == event
    [row] = csv.DictReader((tmp_path / "events.csv").read_text().splitlines())
    assert (row["label"], float(row["start"]), int(row["x2"])) == ("cough", event["start"], event["box"][2])
    assert event["confidence"] == pytest.approx(event["scores"]["cough"] + event["scores"].get("sneeze", 0), abs=0.011)


def test_an_earlier_run_is_never_overwritten(run, sample, tmp_path):
    assert run("watch", "mistyped.mp4", "--out", tmp_path).returncode == 2
    assert run("watch", sample, "--out", tmp_path).returncode == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("watch", sample, "--out", tmp_path)
    assert done.returncode == 2
    assert "earlier run" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_saved_tracks_replay_and_cover_every_source_frame(clip, tmp_path):
    [seen] = wardsight.watch(clip.with_name("60fps.mkv"), out=tmp_path, save_tracks=True)
    [replayed] = wardsight.watch(tmp_path / "60fps.tracks")
    assert (replayed.person, replayed.label, replayed.start) == (seen.person, seen.label, seen.start)
    boxes = np.loadtxt(tmp_path / "60fps.mot.txt", delimiter=",")
    assert boxes[:, 0].tolist() == list(range(1, len(boxes) + 1))
    assert boxes.shape[0] > 295
    assert boxes[0, 2:6] == pytest.approx([247, 95, 50, 143], abs=8)


def test_sources_of_one_name_get_files_of_their_own(sample, tmp_path):
    (tmp_path / "east").mkdir(), (tmp_path / "west").mkdir()
    copies = [shutil.copy(sample, tmp_path / side) for side in ("east", "west")]
    list(wardsight.watch(copies, out=tmp_path / "east", save_tracks=True))
    assert {path.name for path in (tmp_path / "east").glob("*.tracks")} == {
        f"sample{n}.tracks" for n in ("", "-2", "-3")
    }


def test_annotated_video_marks_the_event(clip, tmp_path):
    [event] = wardsight.watch(clip, out=tmp_path, annotate=True)
    with av.open(tmp_path / "clean.annotated.mp4") as video:
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    red = [((picture[..., 0] - picture[..., 2])[60:250, 230:380] > 70).sum() for picture in pictures]
    assert len(pictures) == 51
    assert red[round(5 * (event.start + event.end))] > red[0] + 50


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_events_stream_and_a_signal_leaves_whole_files(command, ffmpeg, clip, tmp_path, number):
    ffmpeg("-stream_loop", 300, "-i", clip, "-c", "copy", tmp_path / "long.mp4")
    arguments = [command, "watch", tmp_path / "long.mp4", "--out", tmp_path / "out", "--save-tracks", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        process.send_signal(number)
        rest, errors = process.stdout.read(), process.stderr.read()
    assert process.returncode == 1
    assert "the rest was not watched" in errors
    assert (tmp_path / "out/events.jsonl").read_text() == first + rest
    assert (tmp_path / "out/report.html").read_text().endswith("</html>")
    assert 30 < len(list(read_tracks(tmp_path / "out/long.tracks"))) < 15000


def test_leaving_the_loop_early_completes_the_files(ffmpeg, clip, tmp_path):
    ffmpeg("-stream_loop", 300, "-i", clip, "-c", "copy", tmp_path / "long.mp4")
    with closing(wardsight.watch(tmp_path / "long.mp4", out=tmp_path / "out")) as events:
        next(events)
    assert "the rest was not watched" in (tmp_path / "out/report.html").read_text()


def test_a_warm_run_loads_no_torch_and_opens_no_connection(clip):
    wardsight.models()
    program = """
import sys, threading
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
import wardsight.cli.main
assert "numpy" not in sys.modules
assert len(list(wardsight.watch(sys.argv[1]))) == 1
assert "torch" not in sys.modules and "sklearn" not in sys.modules
from openvino_telemetry import Telemetry
assert Telemetry.opted_out_by_env()
"""
    unset = ("CI", "OPENVINO_TELEMETRY_OPTOUT", "HF_HUB_DISABLE_TELEMETRY")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run([sys.executable, "-c", program, clip], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_full_precision_gives_the_same_events(run, data):
    video = data / "awkward/two-people.mp4"
    exact = run("watch", video, "--json", env=os.environ | {"WARDSIGHT_PRECISION": "f32"}).records
    usual = list(wardsight.watch(video))
    assert {e["label"]: pytest.approx(e["start"], abs=0.3) for e in exact} == {e.label: e.start for e in usual}


def test_watching_finds_the_bouts_that_training_would(sample):
    model, frames = load_model(BUILTIN), list(read_tracks(sample))
    recogniser = Recogniser(model)
    streamed = [*(verdict for people in frames for verdict in recogniser.add(None, people)), *recogniser.finish()]
    streamed = [result for result in streamed if isinstance(result, Verdict)]
    whole = {
        (person, bout.start, bout.stop): bout.pooled
        for person, track in whole_tracks(frames).items()
        for bout in bouts_in(
            track.start, model.score(track, CropBuffer(None, 0)), model.classes.kinds, model.classes.fall
        )
    }
    assert len(streamed) == len(whole) > 2
    for verdict in streamed:
        assert verdict.bout.pooled == pytest.approx(
            whole[verdict.person, verdict.bout.start, verdict.bout.stop], abs=0.02
        )


def test_nothing_is_kept_of_people_who_have_left(sample, tmp_path):
    frames = list(read_tracks(sample))
    with closing(TrackWriter(tmp_path / "long.tracks")) as writer:
        for lap in range(12):
            for people in frames:
                writer.add(replace(people, tick=people.tick + lap * len(frames), ids=people.ids + 10 * lap))
    held = []
    tracemalloc.start()
    for _ in wardsight.watch(tmp_path / "long.tracks"):
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    third = len(held) // 3
    assert min(held[2 * third : -6]) < min(held[third // 2 : third]) + 300_000


def test_time_is_accounted_for(sample):
    shown = next(read_tracks(sample))
    one = replace(shown, ids=shown.ids[:1], metre=shown.metre[:1])
    account, records = TimeAccount("ward"), []
    for tick in [*range(0, 21, 2), *range(100, 110)]:  # 5 pictures a second, a break, and then 10
        records += account.add(replace(one, tick=tick, metre=one.metre * (tick < 105)))
    assert [*records, *account.finish()] == [
        wardsight.Gap("ward", 2.1, 10),
        wardsight.Visit("ward", 1, 0, 2.1),
        wardsight.Visit("ward", 1, 10, 11, unreadable=((10.5, 11),)),
    ]
    summary = account.completed(wardsight.Summary("ward"))
    assert (summary.seconds, summary.person_seconds, summary.unreadable_seconds) == (11, 3.1, 0.5)
