"""One contract, for every recipe that learns from clips."""

import json
import random
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

import wardsight
from wardsight import InputError, Protocol
from wardsight.actions.model_folder import read_manifest
from wardsight.api.inputs import warm_up
from wardsight.recipes import NAMES, load_model, recipe_named
from wardsight.runtime.weights import RESNET
from wardsight.training import clip_extractor, loop
from wardsight.training.datasets import inspection

QUICK = {
    "default": {"steps": 200, "members": 2, "width": 48},
    "restcn": {"steps": 300, "filters": 24},
    "flunet": {"steps": 60, "frames": 32},
    "hybridhr": {"steps": 40, "trials": 2},
    "classic": {},
}
HASTY = {
    "default": {"steps": 60, "members": 2, "width": 32},
    "restcn": {"steps": 40, "filters": 8},
    "flunet": {"steps": 20, "frames": 32},
    "hybridhr": {"steps": 20, "trials": 1},
    "classic": {},
}
"""Enough to run every stage, though not to learn."""
AS_WRITTEN = {
    "restcn": {"steps": 20, "filters": 4},
    "flunet": {"frames": 32, "backbone": RESNET.name},
    "hybridhr": {"steps": 20, "trials": 1},
    "classic": {},
}
TINY_FITS = {"flunet": {"paper_epochs": 1, "paper_populations": (5, 10)}, "hybridhr": {"batch_size": 2}}
"""The same for the papers' own methods, with the fixed numbers that have to shrink for that."""
FOR_CLIPS = [name for name in NAMES if not recipe_named(name).pictures]
LABELS = {"wave": "greeting", "wipe": "polishing"}
PEOPLE = "S001 S007 S008 S009 S010 S011 S012 S013 S014 S015 S016 S017".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def rows(biisc):
    """Eight people to learn from and four to test on, all of the training split. It is easy enough for any recipe."""
    chosen = biisc(subject=PEOPLE, label="wipe", pose="walking", view="left")
    chosen += biisc(subject=PEOPLE, label="wave", pose="standing", view="front")
    return [
        r | {"label": LABELS[r["label"]], "split": "test" if r["subject"] in PEOPLE[8:] else "train"} for r in chosen
    ]


@pytest.fixture(scope="module")
def labels(rows, table, tmp_path_factory):
    """Two people to learn from, and one to test on."""
    few = [row for row in rows if row["subject"] in (*PEOPLE[:2], PEOPLE[-1])]
    return table(tmp_path_factory.mktemp("data") / "labels.csv", few)


@pytest.fixture(
    scope="module",
    params=[
        *(pytest.param((n, HASTY[n]), id=n, marks=[pytest.mark.slow] * (n == "flunet")) for n in FOR_CLIPS),
        *(
            pytest.param((name, settings | {"as_written": True}), id=f"{name}-as-written", marks=pytest.mark.slow)
            for name, settings in AS_WRITTEN.items()
        ),
    ],
)
def model(request, labels, tmp_path_factory):
    recipe, settings = request.param
    folder = tmp_path_factory.mktemp(recipe)
    with pytest.MonkeyPatch.context() as patch:
        if "as_written" in settings and recipe in TINY_FITS:
            shrink(patch, recipe, TINY_FITS[recipe])
        assert not wardsight.train(labels, folder, recipe=recipe, settings=settings).errors
    return folder


def shrink(patch, recipe, numbers):
    """Change some of a recipe's fixed numbers, which are frozen and shared by several modules."""
    for name, value in numbers.items():
        patch.setitem(vars(import_module(f"wardsight.recipes.{recipe}.settings").FIT), name, value)


def test_the_folder_holds_no_path_no_name_and_no_pickle(model):
    manifest = read_manifest(model)
    assert sorted(path.name for path in model.iterdir()) == ["model.json", manifest.weights_file]
    assert manifest.classes == ["other", *LABELS.values()]
    assert not any(word in (model / "model.json").read_text().lower() for word in ("s001", "biisc", str(model.parent)))


def test_evaluate_agrees_with_classify(model, labels):
    it = wardsight.evaluate(labels, model=model)
    assert (it.n, it.leaky) == (2, False)
    for row, result in zip(
        it.predictions, wardsight.classify([r.sample.file for r in it.predictions], model=model), strict=True
    ):
        assert sum(row.scores.values()) == pytest.approx(1, abs=1e-3)
        assert result.scores == pytest.approx(row.scores, abs=0.05)


def test_it_watches_without_torch(model, rows):
    if read_manifest(model).settings.get("as_written"):  # these clips are all of actions, so it knows no `other`
        with pytest.raises(InputError, match="all the time"):
            list(wardsight.watch(rows[-1]["file"], model=model))
        return
    script = """import sys, json, wardsight
*_, summary = wardsight.watch_records(sys.argv[2], model=sys.argv[1])
print(json.dumps([summary.frames, summary.error, "torch" in sys.modules]))"""
    warm_up(load_model(model))
    done = subprocess.run([sys.executable, "-c", script, model, rows[-1]["file"]], capture_output=True, check=True)
    frames, error, loaded_torch = json.loads(done.stdout)
    assert (frames > 30, error, loaded_torch) == (True, None, False)


@pytest.mark.slow
@pytest.mark.parametrize("recipe", FOR_CLIPS)
def test_it_knows_new_people_and_is_quiet_while_someone_stands(recipe, rows, biisc, table, ffmpeg, tmp_path):
    if recipe in ("default", "restcn"):  # or a skeleton that merely stands would mean a greeting
        wiping = biisc(subject=PEOPLE[:8], label="wipe", pose="standing", view="front")
        rows = [row | {"label": LABELS["wipe"]} for row in wiping] + rows
    labels, acting = table(tmp_path / "labels.csv", rows), rows[-1]["file"]
    wardsight.train(labels, tmp_path / "model", recipe=recipe, settings=QUICK[recipe])
    accuracy = wardsight.evaluate(labels, model=tmp_path / "model").accuracy
    assert accuracy >= (0.6 if recipe == "classic" else 0.75)  # it loses people in this hall
    ffmpeg("-i", acting, "-vf", "trim=end=0.5,loop=20:5", tmp_path / "standing.mp4")
    events = list(wardsight.watch([acting, tmp_path / "standing.mp4"], model=tmp_path / "model"))
    assert {event.source for event in events} == {str(acting)}
    assert rows[-1]["label"] in [event.label for event in events]


def test_on_saved_tracks_it_works_or_says_that_it_needs_pictures(model, sample):
    if read_manifest(model).recipe in ("default", "restcn"):
        assert next(wardsight.classify(sample, model=model)).confidence > 0
    else:
        with pytest.raises(InputError, match="needs the pictures"):
            list((wardsight.watch if load_model(model).knows_other else wardsight.classify)(sample, model=model))


def test_it_shows_its_pictures_or_says_that_it_has_none(model, rows, tmp_path):
    results = wardsight.classify(rows[0]["file"], model=model, explain=tmp_path)
    if read_manifest(model).recipe in ("flunet", "classic"):
        list(results)
        [sheet] = tmp_path.iterdir()
        assert np.asarray(Image.open(sheet))[30:].std() > 20
    else:
        with pytest.raises(InputError, match="no pictures to show"):
            list(results)


@pytest.mark.slow
@pytest.mark.parametrize("recipe", FOR_CLIPS)
def test_shuffled_labels_score_at_chance(recipe, rows, table, tmp_path):
    rng, shuffled = random.Random(0), []
    for split in ("train", "test"):
        for label in LABELS.values():  # each true class gets each label equally often, so only a leak can beat chance
            own = [row for row in rows if (row["split"], row["label"]) == (split, label)]
            drawn = rng.sample([*LABELS.values()] * (len(own) // 2), len(own))
            shuffled += [row | {"label": each} for row, each in zip(own, drawn, strict=True)]
    settings = QUICK[recipe] | ({"steps": 30} if QUICK[recipe] else {})
    it = wardsight.evaluate(table(tmp_path / "labels.csv", shuffled), recipe=recipe, settings=settings)
    assert it.interval[0] <= it.chance == 0.5
    assert it.accuracy <= 0.75


def test_a_second_run_decodes_nothing(model, labels, monkeypatch):
    first = wardsight.evaluate(labels, model=model)
    monkeypatch.delattr(clip_extractor, "open_recording")
    monkeypatch.delattr(inspection, "Decoder")
    assert wardsight.evaluate(labels, model=model).predictions == first.predictions


@pytest.mark.parametrize("recipe", ["restcn", pytest.param("hybridhr", marks=pytest.mark.slow)])
def test_a_stopped_training_goes_on_and_ends_as_an_unbroken_one(recipe, labels, tmp_path, monkeypatch):
    settings, steps = HASTY[recipe] | {"steps": 24}, []
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)

    def follow(stage, done, total):
        if stage.startswith(("Training", "Tuning")) and done:
            steps.append(done)
            if steps == list(range(1, 16)):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wardsight.train(labels, tmp_path / "resumed", recipe=recipe, settings=settings, progress=follow)
    wardsight.train(labels, tmp_path / "resumed", recipe=recipe, settings=settings, progress=follow)
    assert steps == list(range(1, 25))
    monkeypatch.undo()
    wardsight.train(labels, tmp_path / "unbroken", recipe=recipe, settings=settings)
    assert read_manifest(tmp_path / "resumed") == read_manifest(tmp_path / "unbroken")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("flunet", {"frames": 32, "fusion": "product"}),
        ("hybridhr", {"trials": 1, "classifier": "lda", "backbone": "resnet18.tv_in1k"}),
    ],
)
def test_the_paper_s_schedule_tunes_the_convolutions(recipe, settings, data, table, tmp_path, monkeypatch):
    smaller = {"paper_batch_size": 2, "max_windows": 24} if recipe == "flunet" else {"batch_size": 2}
    shrink(monkeypatch, recipe, smaller)
    rows = [
        {"file": data / f"weizmann/videos/{who}_{what}.mp4", "label": what}
        for who in ("eli", "ido")
        for what in ("run", "jump")
    ]
    settings = settings | {"schedule": "paper", "steps": 20, "subject": "region"}
    wardsight.train(table(tmp_path / "labels.csv", rows), tmp_path / "model", recipe=recipe, settings=settings)
    stored = load_file(tmp_path / "model" / read_manifest(tmp_path / "model").weights_file)
    first = stored["flat.layers.0.weight" if recipe == "flunet" else "end.layers.0.weight"]
    assert 1e-4 < np.abs(first - load_file(RESNET.path("model.safetensors"))["conv1.weight"]).max() < 0.1
    assert next(wardsight.classify(rows[0]["file"], model=tmp_path / "model")).confidence > 0


@pytest.mark.parametrize("recipe", AS_WRITTEN)
def test_as_written_refuses_a_file_with_several_labels(recipe, clip, table, tmp_path):
    spans = [{"file": clip, "label": ("wave", "wipe")[at % 2], "start": at, "end": at + 0.5} for at in range(4)]
    with pytest.raises(InputError, match="has several labels"):
        wardsight.train(table(tmp_path / "labels.csv", spans), tmp_path, recipe=recipe, settings={"as_written": True})


@pytest.mark.slow
def test_a_model_of_whole_frames_names_no_person(data, tmp_path):
    wardsight.train(
        data / "weizmann",
        tmp_path,
        recipe="hybridhr",
        classes=["walk", "jack"],
        settings={"subject": "frame", "steps": 20, "trials": 1},
    )
    *records, summary = wardsight.watch_records(
        data / "weizmann/videos/eli_jack.mp4", model=tmp_path, out=tmp_path / "out"
    )
    assert ([(record.person, record.label) for record in records], summary.people) == ([(None, "jack")], 0)
    assert "Whole picture" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_compare_gives_the_same_splits_to_each_value_of_a_setting(run, data, tmp_path):
    protocol = "--classes walk,jack --protocol random --repeats 1 --test-share 0.5 --mix-people"
    options = f"--recipes classic --vary features=1,200 {protocol} --json".split()
    done = run("compare", data / "weizmann", *options, "--out", tmp_path)
    few, usual = done.records
    assert [(each["name"], each["features_kept"], each["leaky"]) for each in done.records] == [
        ("classic, features=1", 1, True),
        ("classic, features=200", 200, True),
    ]
    assert few["n"] == usual["n"]
    assert usual["accuracy"] >= 0.9
    assert [each["p_value"] is None for each in done.records].count(True) == 1
    assert usual["clips_per_second"] > 0 < usual["training_seconds"]
    assert (tmp_path / "report.html").read_text().count("<img") == 2
    assert "leaky" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"recipes": ["classic"]}, "two recipes or more"),
        ({"recipes": ["classic", "restcn"], "settings": {"frames": 32}}, "none of these recipes"),
        ({"recipes": "flunet", "vary": ("frames", ["32", "40"])}, "frames: Input should be 32, 48 or 64"),
        ({"recipes": "flunet", "vary": ("backbone", ["resnet18", "hf-hub:someone/model"])}, "backbone: String"),
    ],
)
def test_compare_refuses_wrong_settings_before_any_work(options, cause):
    with pytest.raises(InputError, match=cause):
        wardsight.compare("nowhere", protocol=Protocol(), **options)


def test_the_command_lists_every_setting(run):
    listed = run("recipes").stdout
    assert all(f"  {setting}=" in listed for name in NAMES for setting in recipe_named(name).settings.model_fields)
