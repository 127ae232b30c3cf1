"""Watching and serving need no extra, even on a first run, and other work names the extra that it needs."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from typer.testing import CliRunner

import wardsight
from wardsight.cli.main import app
from wardsight.core.extras import EXTRAS, MissingExtraError
from wardsight.recipes import fit_module, recipe_named

ROOT = Path(__file__).parents[1]
OPTIONAL = sorted({module for modules in EXTRAS.values() for module in modules})

FIRST_RUN = """
import importlib, json, pkgutil, sys
optional, models, tracks, out = json.loads(sys.argv[1])

import wardsight, wardsight.cli.main, wardsight.site
from wardsight.api.inputs import model_in
from wardsight.perception import siglip
from wardsight.runtime.origins import Torch

wardsight.advise, wardsight.classify, wardsight.flu_support, wardsight.models, wardsight.serve
for module in pkgutil.walk_packages(wardsight.site.__path__, "wardsight.site."):
    importlib.import_module(module.name)
model = model_in(None)
for network in (*model.picture_networks, *model.networks(), *model.sound_detector.networks, siglip.TEXT):
    assert not isinstance(network._origin, Torch), f"{network.name} needs torch to be converted"
print(json.dumps([len(list(wardsight.watch(tracks, model=each, out=f"{out}/{n}"))) for n, each in enumerate(models)]))
assert not (loaded := sys.modules.keys() & optional), f"imported {loaded}"
"""


def test_a_first_run_needs_no_extra_with_the_built_in_model_or_a_released_one(sample, tmp_path):
    models = [None, *(str(path.parent) for path in ROOT.glob("tests/released/model-*/model.json"))]
    arguments = json.dumps([OPTIONAL, models, str(sample), str(tmp_path)])
    empty_cache = os.environ | {"WARDSIGHT_CACHE": str(tmp_path / "cache")}
    events = json.loads(subprocess.check_output([sys.executable, "-c", FIRST_RUN, arguments], env=empty_cache))
    assert len(events) >= 4
    assert all(events)


@pytest.fixture
def base_install(monkeypatch):
    monkeypatch.setattr("wardsight.cli.main.show_logs", lambda: None)  # it would take the logs from later tests
    for module in OPTIONAL:
        monkeypatch.setitem(sys.modules, module, None)


def command_for(extra):
    return f"Run: {shlex.quote(sys.executable)} -m pip install 'wardsight[{extra}]'"


@pytest.mark.parametrize(
    ("line", "extra"),
    [
        ("train clips --out model", "train"),
        ("train reviews --adapt --out model", "train"),
        ("compare clips --recipes default", "train"),
        ("evaluate clips", "evaluate"),
        ("recipes flunet", "recipes"),
        ("watch {sample} --ray auto", "ray"),
        ("watch {sample} --device cuda", "gpu"),
    ],
)
def test_a_command_names_its_missing_extra(base_install, sample, line, extra):
    error = CliRunner().invoke(app, [word.format(sample=sample) for word in line.split()]).exception
    assert isinstance(error, wardsight.InputError)
    assert str(error).endswith(command_for(extra))


@pytest.mark.parametrize(
    ("use", "extra"),
    [
        (lambda: wardsight.train, "train"),
        (lambda: wardsight.compare, "train"),
        (lambda: wardsight.evaluate, "evaluate"),
        (lambda: wardsight.Evaluation, "evaluate"),
        (lambda: fit_module(recipe_named("default")), "train"),
    ],
)
def test_python_names_a_missing_extra(base_install, use, extra):
    with pytest.raises(MissingExtraError) as caught:
        use()
    assert str(caught.value).endswith(command_for(extra))


def test_a_model_of_a_papers_recipe_asks_for_the_extra_before_watching(base_install, sample, tmp_path):
    manifest = json.loads((sample.parent / "model/model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"recipe": "restcn"}))
    with pytest.raises(wardsight.InputError) as caught:
        list(wardsight.watch(sample, model=tmp_path))
    assert str(caught.value).endswith(command_for("recipes"))


def test_the_list_of_recipes_says_which_are_not_installed(base_install):
    listing = CliRunner().invoke(app, ["recipes"])
    assert listing.exit_code == 0
    assert "steps=" in listing.stdout
    assert "the recipe classic needs the recipes extra" in listing.stdout


def test_the_modules_that_are_asked_for_are_those_that_each_extra_installs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared, packages = project["optional-dependencies"], packages_distributions()

    def installed_by(extra):
        for requirement in map(Requirement, declared[extra]):
            if requirement.name == "wardsight":
                yield from (name for other in requirement.extras for name in installed_by(other))
            else:
                yield requirement.name

    asked = {extra: {packages[module][0] for module in modules} for extra, modules in EXTRAS.items()}
    assert asked == {extra: set(installed_by(extra)) for extra in declared.keys() - {"dev"}}
    assert not set().union(*asked.values()) & {Requirement(line).name for line in project["dependencies"]}
