"""`--classes`, and rates that were not measured."""

import json
import shutil

import pytest

import wardsight
from wardsight.actions.model_folder import BUILTIN, read_manifest
from wardsight.api.learning import load_dataset
from wardsight.cli import train as train_command


@pytest.fixture(scope="module")
def rows(sample):
    events = wardsight.watch(sample)
    return [{"file": sample, "label": each.label, "start": each.start, "end": each.end, "split": ""} for each in events]


def test_right_events_of_the_other_classes_are_no_false_alarms(rows, table, tmp_path):
    events = wardsight.evaluate(table(tmp_path / "labels.csv", rows), classes=["cough"]).events
    assert (events.actions, events.usual.found, events.usual.false_alarms) == (1, 1, 0)


def test_only_the_chosen_classes_have_false_alarms(rows, table, tmp_path):
    [cough] = [row for row in rows if row["label"] == "cough"]
    labels = table(tmp_path / "labels.csv", [cough])
    assert wardsight.evaluate(labels, classes=["cough"]).events.usual.false_alarms == 1  # the sneeze


@pytest.mark.parametrize(("split", "partly_tested"), [("train", 1), ("test", 0)])
def test_only_a_training_row_of_another_class_keeps_its_time_out_of_the_test(
    rows, table, tmp_path, split, partly_tested
):
    marked = [row | {"split": "test" if row["label"] == "cough" else split} for row in rows]
    found = load_dataset(table(tmp_path / "labels.csv", marked), "cough", None, None, testing=True)
    assert len(found.partly_tested(found.samples)) == partly_tested


def test_rows_labelled_other_stay(rows, table, tmp_path):
    labels = table(tmp_path / "labels.csv", [*rows, rows[0] | {"label": "other", "start": 0, "end": 0.4}])
    found = load_dataset(labels, "cough,sneeze", None, None, testing=False)
    assert sorted(sample.label for sample in found.samples) == ["cough", "other", "sneeze"]


def model_measured(folder, events, person_hours, recall=True):
    """The built-in model's folder, as if its false coughs and sneezes had been measured thus."""
    shutil.copytree(BUILTIN, folder)
    manifest = json.loads((folder / "model.json").read_text())
    held_out = manifest["training"]["held_out"]
    held_out["otherwise"] |= {name: {"events": events, "person_hours": person_hours} for name in ("cough", "sneeze")}
    if not recall:
        del held_out["recall"]["cough"]
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder


def test_train_does_not_print_unmeasured_false_alarms_as_none(tmp_path, capsys):
    train_command._show(read_manifest(model_measured(tmp_path / "model", 0, 0)).training, pictures=False)
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line.strip()}
    assert "not measured" in lines["cough"]
    assert "12 in 1:28:10.8" in lines["wave"]


@pytest.mark.parametrize(("events", "hours"), [(0, 0), (7, 0), (0, 0.002)])
def test_flu_support_assumes_a_usual_rate_where_little_or_nothing_was_measured(tmp_path, events, hours):
    model = model_measured(tmp_path / "model", events, hours)
    support = wardsight.flu_support(coughs=10, seconds=900, model=model)
    measured = wardsight.flu_support(coughs=10, seconds=900)
    (tables := tmp_path / "flu.toml").write_text("[camera]\nfalse_per_hour = 0.5")
    trusted = wardsight.flu_support(coughs=10, seconds=900, model=model, network=tables)
    assert 1.5 * support.prior < support.probability < measured.probability < trusted.probability
    assert ("not measured" in support.caution, "not measured" in measured.caution) == (not hours, False)


@pytest.mark.parametrize("network", ["bayesian", "three-node"])
def test_flu_support_does_not_take_an_unmeasured_recall_for_zero(tmp_path, network):
    evidence = {"coughs": 10, "seconds": 900, "network": network}
    support = wardsight.flu_support(**evidence, model=model_measured(tmp_path / "model", 6, 1.3, recall=False))
    assert support.probability == pytest.approx(wardsight.flu_support(**evidence).probability, rel=0.2)
    assert "recall was not measured" in support.caution
