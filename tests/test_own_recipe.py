"""The manual's recipe, in a package of its own, learns from other programs' skeletons."""

import json
import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import wardsight
from wardsight import InputError
from wardsight.cli.main import app
from wardsight.core.window import whole_tracks
from wardsight.recipes import load_model, recipe_named
from wardsight.sources.skeletons import coco
from wardsight.sources.trackfile import read_tracks

MANUAL = (Path(__file__).parents[1] / "docs/recipes.md").read_text()


def install(folder, package, entry_points):
    """Write the metadata by which Python finds a package's entry points, as pip would."""
    (info := folder / f"{package.replace('-', '_')}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    lines = [f"[{group}]\n{name} = {value}" for group, each in entry_points.items() for name, value in each.items()]
    (info / "entry_points.txt").write_text("\n".join(lines))


@pytest.fixture
def packages(tmp_path, monkeypatch):
    """A folder on the path, in which the manual's package is installed."""
    (folder := tmp_path / "packages").mkdir()
    project = tomllib.loads(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])["project"]
    (folder / "linear_poses.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1])
    install(folder, project["name"], project["entry-points"])
    monkeypatch.syspath_prepend(folder)
    yield folder
    sys.modules.pop("linear_poses", None)


@pytest.fixture(scope="module")
def labels(sample, table, tmp_path_factory):
    """The sample's first two people, who cough and wave, each as four made-up people with noisy joints."""
    folder, rng, rows = tmp_path_factory.mktemp("skeletons"), np.random.default_rng(0), []
    for label, track in zip(("cough", "wave"), whole_tracks(read_tracks(sample)).values(), strict=False):
        for person in range(4):
            points = track.skeleton[:, coco.IN_BLAZEPOSE]
            np.save(file := folder / f"{label}{person}.npy", points + rng.normal(0, [0.3, 0.3, 0], points.shape))
            rows.append({"file": file, "label": label, "subject": f"p{person}", "ward": "ab"[person % 2]})
    return table(folder / "labels.csv", rows)


def test_its_model_is_trained_and_then_watches(packages, labels, tmp_path):
    trained = wardsight.train(labels, tmp_path / "model", recipe="Linear", settings={"c": "0.1"}, fps=10)
    events = wardsight.watch([labels.with_name("cough0.npy")], model=trained.folder, fps=10)
    assert [event.label for event in events] == ["cough"]

    manifest = json.loads((trained.folder / "model.json").read_text())
    (packages / "planted.py").write_text("raise SystemExit")
    for name in ("planted", "planted:RECIPE", "..planted"):
        (trained.folder / "model.json").write_text(json.dumps(manifest | {"recipe": name}))
        with pytest.raises(InputError, match=r"no such recipe; .* linear\. For another, install its package"):
            load_model(trained.folder)


def test_its_folds_show_accuracy_by_person(packages, labels, tmp_path):
    options = "--recipe linear --folds 2 --fps 10 --out"
    done = CliRunner().invoke(app, ["evaluate", str(labels), *options.split(), str(tmp_path / "out")])
    assert re.findall(r"(p\d)\W+2\W+100\.0%", done.stdout) == ["p0", "p1", "p2", "p3"], done.output
    assert re.search(r"<th>p3</th><td>2</td>.*<td>fold \d</td>", (tmp_path / "out/report.html").read_text())


def test_compare_shows_its_cohorts_and_people(packages, labels, tmp_path):
    options = "--recipes linear --vary c=0.01,1 --folds 2 --fps 10 --out"
    done = CliRunner().invoke(app, ["compare", str(labels), *options.split(), str(tmp_path / "out")])
    assert done.exit_code == 0, done.output
    assert re.search(r"ward: a\W+100\.0%\W+100\.0%", done.stdout)
    report = (tmp_path / "out/report.html").read_text()
    assert ("<th>ward: b</th>" in report, "<th>p3</th>" in report) == (True, True)
    people = json.loads((tmp_path / "out/figures.json").read_text())[0]["by_person"]
    assert (
        sorted((each["n"], *each["tested_in"]) for each in people.values()) == [(2, "fold 1")] * 2 + [(2, "fold 2")] * 2
    )


@pytest.mark.parametrize(
    ("name", "module", "cause"),
    [
        ("linear", "json", "several packages add this recipe"),
        ("mine", "not_there", "not_there cannot be imported"),
        ("mine", "linear_poses", 'a RECIPE whose name is "mine"'),
    ],
)
def test_a_package_that_breaks_the_contract_is_named(packages, name, module, cause):
    install(packages, "second", {"wardsight.recipes": {name: module}})
    with pytest.raises(InputError, match=cause):
        recipe_named(name)


def test_a_package_cannot_replace_a_built_in_recipe(packages):
    install(packages, "second", {"wardsight.recipes": {"default": "linear_poses"}})
    assert recipe_named("default").settings.__name__ == "DefaultSettings"
