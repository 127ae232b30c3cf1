"""The product as a stranger gets it: from a wheel or a git address, outside the checkout, and with no network."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import wardsight

ROOT = Path(__file__).parents[1]

SEALED = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "subprocess.Popen"):
        os.write(2, f"tried {event} {arguments}\\n".encode())
        raise OSError

sys.addaudithook(refuse)
from wardsight.cli.main import main
try:
    main()
finally:
    assert "torch" not in sys.modules, "loaded torch"
"""


def sealed(*arguments):
    """Run the command where any connection is refused and reported. `CI` alone would silence usage reports."""
    env = {name: value for name, value in os.environ.items() if name != "CI" and "TELEMETRY" not in name}
    return subprocess.run([sys.executable, "-c", SEALED, *arguments], env=env, capture_output=True, text=True)


def test_a_warm_run_opens_no_connection_and_loads_no_torch(clip, tmp_path):
    wardsight.models()
    done = sealed("watch", clip, "--out", tmp_path, "--json")
    assert (done.returncode, json.loads(done.stdout)["label"]) == (0, "cough")
    assert "tried" not in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_is_whole(origin, clip, tmp_path):
    """It borrows this environment's dependencies. From git, it is the last commit."""
    pip, package = [sys.executable, "-m", "pip", "-q"], f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", target := tmp_path / "site", package], check=True)
    env = os.environ | {"PYTHONPATH": f"{target}:{sysconfig.get_path('purelib')}"}
    command = [sys.executable, "-S", target / "bin/wardsight", "watch", clip, "--out", "out"]
    assert "cough" in subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True).stdout
    assert (tmp_path / "out/report.html").exists()
    listed = subprocess.run(["git", "ls-files"], cwd=ROOT / "src", capture_output=True, text=True).stdout.split()
    assert [name for name in listed if not (target / name).exists()] == []
