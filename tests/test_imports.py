"""Watching loads none of the code that trains and evaluates, and `recipes/` holds only methods."""

import json
import subprocess
import sys
from pathlib import Path

from wardsight import recipes

WATCH = """import json, sys, wardsight
events = list(wardsight.watch(sys.argv[1], out=sys.argv[2]))
print(json.dumps([len(events), [name for name in sys.modules if name.startswith("wardsight.")]]))"""


def test_watching_imports_nothing_of_training(sample, tmp_path):
    done = subprocess.run([sys.executable, "-c", WATCH, sample, tmp_path], capture_output=True, check=True)
    events, modules = json.loads(done.stdout)
    assert events > 0
    assert "wardsight.recipes.default.model" in modules
    unwanted = ("wardsight.training", "wardsight.evaluation")
    assert [name for name in modules if name.startswith(unwanted) or name.endswith(".fit")] == []


def test_recipes_holds_a_folder_for_each_method_and_nothing_else():
    folder = Path(recipes.__file__).parent
    held = {path.relative_to(folder).parts[0] for path in folder.rglob("*.py")}
    assert held == {"__init__.py", *recipes.NAMES}
