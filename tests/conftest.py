import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import launched
from hypothesis import settings
from rig import Hook, Mosquitto, Ntfy, Rtsp, Smtp

import wardsight

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skip a test for a user who lacks something, but fail it in CI."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return present

    return check


@pytest.fixture(scope="session")
def data(require):
    folder = os.environ.get("WARDSIGHT_DATA")
    require(folder and Path(folder).is_dir(), "the recordings: set WARDSIGHT_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def biisc(data):
    """The rows of BIISC's table that have one of the given values in each named column."""
    rows = list(csv.DictReader((data / "biisc/labels.csv").read_text().splitlines()))

    def select(**wanted):
        chosen = [row for row in rows if all(row[name] in values for name, values in wanted.items())]
        return [row | {"file": data / "biisc" / row["file"]} for row in chosen]

    return select


@pytest.fixture(scope="session")
def table():
    """Write rows as a CSV file."""

    def write(path, rows):
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return path

    return write


@pytest.fixture(scope="session")
def clip(data):
    """One person, one cough."""
    return data / "awkward/same/clean.mp4"


@pytest.fixture(scope="session")
def cough(data):
    """A second of coughing."""
    return data / "sound/covid19/0215.opus"


@pytest.fixture(scope="session")
def dub(ffmpeg):
    """Give a video a sound at these seconds, over faint noise. `options` are for the output."""

    def write(path, video, sound, at, seconds, *options):
        mix = f"[1]adelay={at * 1000}:all=1[late];anoisesrc=a=0.002:c=pink:d={seconds}:seed=1[room];"
        mix += "[room][late]amix=duration=first:normalize=0[mixed]"
        maps = ["-map", "0:v", "-map", "[mixed]", "-c:v", "copy"]
        ffmpeg("-i", video, "-i", sound, "-filter_complex", mix, *maps, *options, path)
        return path

    return write


@pytest.fixture(scope="session")
def command():
    return str(Path(sys.executable).with_name("wardsight"))


@pytest.fixture(scope="session")
def run(command):
    """Run the installed command. `.records` holds what `--json` printed."""

    def call(*arguments, **options):
        done = subprocess.run([command, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options)
        if "--json" in arguments:
            done.records = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return call


@pytest.fixture(scope="session")
def ffmpeg(require):
    program = require(shutil.which("ffmpeg"), "ffmpeg")
    return lambda *arguments: subprocess.run([program, "-v", "error", *map(str, arguments)], check=True)


@pytest.fixture(scope="session")
def sample():
    """The pose tracks that ship with the package."""
    return Path(wardsight.__file__).with_name("builtin") / "sample.tracks"


@pytest.fixture
def rtsp(require, ffmpeg, tmp_path):
    require(shutil.which("mediamtx"), "mediamtx")
    return Rtsp(tmp_path)


@pytest.fixture
def mosquitto(require, tmp_path):
    require(shutil.which("mosquitto"), "mosquitto")
    return Mosquitto(tmp_path)


@pytest.fixture
def ntfy(require, tmp_path):
    require(shutil.which("ntfy"), "ntfy")
    with Ntfy(tmp_path).up() as server:
        yield server


@pytest.fixture
def smtp():
    with Smtp().up() as server:
        yield server


@pytest.fixture
def hook():
    with Hook().up() as server:
        yield server


@pytest.fixture(scope="session")
def chromium(require):
    return require(shutil.which("chromium"), "chromium")


@pytest.fixture(scope="module")
def browser(chromium):
    """One for a test file, which then opens pages with `browsing.dashboard`, and not `signed_in`."""
    with launched(chromium) as running:
        yield running


@pytest.fixture
def certificate(require, tmp_path):
    """For 127.0.0.1, signed by itself. Its `key` lies beside it."""
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=ward -addext subjectAltName=IP:127.0.0.1 -keyout key"
    openssl = require(shutil.which("openssl"), "openssl")
    subprocess.run([openssl, *request.split(), "-out", "crt"], cwd=tmp_path, check=True)
    return tmp_path / "crt"
