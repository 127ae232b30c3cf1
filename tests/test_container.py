"""The container's entry point gives a new volume settings that a site accepts, and leaves an old volume alone."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from wardsight.site.setup.settings_file import SettingsFile
from wardsight.site.web.server import check_certificate

ENTRYPOINT = Path(__file__).parents[1] / "deploy/entrypoint.sh"


@pytest.fixture
def start(require, tmp_path):
    require(shutil.which("openssl"), "openssl")

    def call(hostname):
        command = ["sh", ENTRYPOINT, "openssl", "x509", "-in", "certificate.pem", "-noout", "-ext", "subjectAltName"]
        environment = os.environ | {"WARDSIGHT_HOSTNAME": hostname}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return call


@pytest.mark.parametrize(
    ("hostname", "certified"),
    [("", "DNS:localhost"), ("ward4.example", "DNS:ward4.example"), ("192.0.2.7", "IP Address:192.0.2.7")],
)
def test_a_new_volume_gets_a_site_with_tls(start, tmp_path, hostname, certified):
    assert certified in start(hostname).stdout
    file = SettingsFile(tmp_path / "site.toml")
    http = file.parse(file.read()).http
    check_certificate(http)
    assert (http.is_local, http.url) == (False, f"https://{hostname or 'localhost'}:8470")
    assert http.key.stat().st_mode & 0o077 == 0


def test_a_second_start_changes_nothing(start, tmp_path):
    start("ward4.example")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert start("ward5.example").returncode == 0
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_address_in_place_of_a_name_is_refused_before_anything_is_written(start, tmp_path):
    done = start("https://ward4.example:8470")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "WARDSIGHT_HOSTNAME" in done.stderr
