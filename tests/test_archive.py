"""Many files: going on after a stop, and sharing them out over a real two-node Ray cluster."""

import gzip
import os
import secrets
import shutil
import signal
import subprocess
import sys
import threading
import time
from itertools import takewhile
from pathlib import Path

import pytest
from rig import free_port

import wardsight
from wardsight.runtime.cache import cache_folder


@pytest.fixture
def archive(sample, tmp_path):
    (folder := tmp_path / "archive").mkdir()
    for number in range(12):
        shutil.copy(sample, folder / f"202701{number + 1:02}120000.tracks")
    return folder


def outputs(folder):
    """But for the page, which holds the time of writing. Files finish in any order."""
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "report.html"}
    files |= {name: gzip.decompress(content) for name, content in files.items() if name.endswith(".tracks")}
    return {name: sorted(content.splitlines()) if "events" in name else content for name, content in files.items()}


def watched(records):
    return {each.source for each in records if isinstance(each, wardsight.Summary) and not each.stopped}


def stopped_early(archive, out):
    stop, records = threading.Event(), []
    for record in wardsight.watch_records(archive, out=out, save_tracks=True, stop=stop):
        records.append(record)
        if len(watched(records)) == 2:
            stop.set()
    return watched(records)


def test_a_stopped_run_goes_on_with_the_rest_and_ends_as_an_unbroken_one(archive, tmp_path):
    list(wardsight.watch(archive, out=tmp_path / "whole", save_tracks=True))
    first = stopped_early(archive, tmp_path / "out")
    with pytest.raises(wardsight.InputError, match="holds a stopped run"):
        list(wardsight.watch(archive, out=tmp_path / "out", save_tracks=True, threshold=0.9))
    os.utime(changed := min(first), (0, 0))
    second = watched(wardsight.watch_records(archive, out=tmp_path / "out", save_tracks=True))
    assert 2 <= len(first) < 12
    assert (first & second, len(first | second)) == ({changed}, 12)
    assert outputs(tmp_path / "out") == outputs(tmp_path / "whole")
    pages = [(tmp_path / name / "report.html").read_text() for name in ("out", "whole")]
    assert pages[0].count("<path") == pages[1].count("<path") > 0
    with pytest.raises(wardsight.InputError, match="earlier run"):
        list(wardsight.watch(archive, out=tmp_path / "out", save_tracks=True))


@pytest.fixture(scope="module")
def cluster(require, tmp_path_factory):
    """Its address, and its two nodes' processes."""
    ray, port = Path(sys.executable).with_name("ray"), free_port()
    require(ray.exists(), "Ray")
    common = ["--block", "--num-cpus=1", "--disable-usage-stats", "--object-store-memory=100000000"]
    common += ["--node-ip-address=127.0.0.2", "--dashboard-agent-listen-port=0"]
    # Without this file, a head asks cloud metadata addresses where it runs, even with usage statistics off.
    ((home := tmp_path_factory.mktemp("home")) / "ray_bootstrap_config.yaml").write_text("{}")
    nowhere = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": "127.0.0.1,127.0.0.2"}
    (patch := pytest.MonkeyPatch()).setenv("RAY_AUTH_MODE", "token")
    patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    env, nodes = os.environ | nowhere | {"HOME": str(home), "WARDSIGHT_CACHE": str(cache_folder())}, []
    try:
        for own in (["--head", f"--port={port}", "--include-dashboard=false"], [f"--address=127.0.0.2:{port}"]):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            command = [sys.executable, "-u", ray, "start", *common, *own]
            nodes.append(subprocess.Popen(command, env=env, start_new_session=True, **pipes))
            said = "".join(takewhile(lambda line: "Ray runtime started" not in line, nodes[-1].stdout))
            assert "Traceback" not in said, said
        yield f"127.0.0.2:{port}", nodes
    finally:
        for node in nodes[::-1]:
            node.terminate()
            node.wait()
        patch.undo()


def busy_workers(node):
    """Those of this node that are in the middle of a file."""
    listed = subprocess.run(["ps", "-o", "pid=,args=", "-s", str(node.pid)], capture_output=True, text=True).stdout
    return [int(line.split()[0]) for line in listed.splitlines() if "ray::_on_worker" in line]


def test_a_cluster_gives_the_local_results_although_a_worker_is_killed(cluster, run, command, biisc, tmp_path):
    address, nodes = cluster
    files = [row["file"] for row in biisc(subject=["S009"], label=["cough"], pose=["standing"])]
    files += [missing := tmp_path / "missing.mp4"]
    files += ["--start", f"{files[0]}=2027-01-03 09:59:58", "--timezone", "Europe/Berlin"]
    local = run("watch", *files, "--save-tracks", "--out", tmp_path / "local", "--json")
    arguments = ["watch", *files, "--save-tracks", "--out", tmp_path / "shared", "--json", "--ray", address]
    with subprocess.Popen([command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as shared:
        while not all(busy := [busy_workers(node) for node in nodes]):
            assert shared.poll() is None
            time.sleep(0.05)
        os.kill(busy[1][0], signal.SIGKILL)
        printed, messages = shared.communicate(timeout=300)
    assert (shared.returncode, local.returncode) == (2, 2)
    assert f"{missing}: no such file" in messages
    assert any("start_utc" in record for record in local.records)
    assert sorted(printed.splitlines()) == sorted(local.stdout.splitlines())
    assert outputs(tmp_path / "shared") == outputs(tmp_path / "local")


@pytest.mark.slow
def test_features_from_a_cluster_train_the_same_model(cluster, run, biisc, table, tmp_path):
    rows = biisc(subject=["S009", "S010"], label=["cough", "wave"], pose=["standing"], view=["front"])
    data = table(tmp_path / "labels.csv", rows)
    for name, options in (("local", []), ("shared", ["--ray", cluster[0]])):
        (tmp_path / name).mkdir()
        for shared in ("networks", "compiled"):
            (tmp_path / name / shared).symlink_to(cache_folder() / shared)
        env = os.environ | {"WARDSIGHT_CACHE": str(tmp_path / name)}
        brief = ["--steps", 30, "--set", "members=2"]
        done = run("train", data, "--out", tmp_path / name / "model", *brief, *options, env=env)
        assert done.returncode == 0, done.stderr
    [local], [shared] = ((tmp_path / name / "model").glob("weights-*") for name in ("local", "shared"))
    assert local.name == shared.name


def test_a_cluster_that_is_not_there_is_named_at_once(run, sample):
    done = run("watch", sample, "--ray", f"127.0.0.1:{free_port()}")
    assert done.returncode == 2
    assert "no Ray cluster answers" in done.stderr
