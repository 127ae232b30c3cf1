import shutil

import pytest

import wardsight
from wardsight.actions.model_folder import read_manifest
from wardsight.recipes.default.walkers import WALKERS
from wardsight.training import clip_extractor

NAMES = {"wave": "greeting", "drink": "taking fluids"}


@pytest.fixture(scope="module")
def clips(biisc):
    """Standing people of the training split, by class and subject."""
    chosen = {label: biisc(label=label, split="train", pose="standing", view="front") for label in NAMES}
    return {label: [row["file"] for row in rows] for label, rows in chosen.items()}


@pytest.fixture(scope="module")
def site(clips, tmp_path_factory):
    """Class folders with a site's own names, no `other` clips, and one broken file."""
    folder = tmp_path_factory.mktemp("site")
    for label, name in NAMES.items():
        (folder / name).mkdir()
        for clip in clips[label][:4]:
            shutil.copy(clip, folder / name)
    (folder / "greeting/broken.mp4").write_text("no video")
    return folder


@pytest.fixture(scope="module")
def trained(run, site, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    return out, run("train", site, "--out", out, "--steps", 300)


@pytest.mark.slow
def test_training_reports_its_figures_and_the_broken_file(trained):
    out, done = trained
    assert done.returncode == 2
    assert "broken.mp4: not a video" in done.stderr
    assert "balanced accuracy" in done.stdout
    manifest = read_manifest(out)
    assert manifest.classes == ["other", "greeting", "taking fluids"]
    assert (manifest.training.clips, manifest.training.skipped) == (dict.fromkeys(NAMES.values(), 4), 1)
    assert "S0" not in (out / "model.json").read_text()


@pytest.mark.slow
def test_the_model_knows_new_people_by_the_site_s_names(trained, clips):
    for label, name in NAMES.items():
        labels = [result.label for result in wardsight.classify(clips[label][8:11], model=trained[0])]
        assert labels.count(name) >= len(labels) - 1


@pytest.mark.slow
def test_it_learns_when_the_action_happens_and_is_quiet_otherwise(trained, clips, clip, ffmpeg, tmp_path):
    [event] = wardsight.watch(clips["wave"][9], model=trained[0])
    assert 0.5 < event.start < event.end < event.start + 4
    ffmpeg("-i", clip, "-vf", "trim=end=0.8,loop=20:8", tmp_path / "standing.mp4")
    assert not list(wardsight.watch(tmp_path / "standing.mp4", model=trained[0]))


@pytest.mark.slow
def test_people_who_only_walk_set_off_next_to_nothing(trained):
    *_, summary = records = list(wardsight.watch_records(WALKERS, model=trained[0]))
    assert sum(isinstance(record, wardsight.Event) for record in records) < summary.person_seconds / 60


@pytest.mark.slow
def test_a_model_is_replaced_only_on_request_and_only_when_done(run, site, trained):
    out, _ = trained
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert "add --replace" in run("train", site, "--out", out).stderr

    def interrupt(stage, *_):
        if stage.startswith("TrainingRecord"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wardsight.train(site, out, steps=30, replace=True, progress=interrupt)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.slow
def test_a_second_run_decodes_nothing_and_gives_the_same_model_and_test_rows_are_not_read(
    trained, clips, tmp_path, monkeypatch
):
    (tmp_path / "unread.mp4").touch()
    rows = [f"{clip},{label},train" for label in NAMES for clip in clips[label][:2]]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label,split", *rows, "unread.mp4,secret,test"]))
    results = [wardsight.train(tmp_path, tmp_path / "a", steps=30)]
    monkeypatch.delattr(clip_extractor, "open_recording")
    results.append(wardsight.train(tmp_path, tmp_path / "b", steps=30))
    assert [result.errors for result in results] == [[], []]
    assert read_manifest(tmp_path / "a") == read_manifest(tmp_path / "b")
    assert "secret" not in read_manifest(tmp_path / "a").classes


@pytest.mark.slow
def test_timed_spans_of_saved_tracks_train_a_skeleton_only_model(sample, tmp_path):
    rows = [f"{sample},{e.label},{e.start},{e.end + 0.1 * n}" for e in wardsight.watch(sample) for n in range(2)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label,start,end", *rows]))
    assert not wardsight.train(tmp_path, tmp_path / "model", steps=150).errors
    assert "fall" in [event.label for event in wardsight.watch(sample, model=tmp_path / "model")]


def test_a_class_with_one_clip_gets_one_line(run, clips, tmp_path):
    (tmp_path / "labels.csv").write_text(f"file,label\n{clips['wave'][0]},wave\n")
    done = run("train", tmp_path, "--out", tmp_path / "model")
    assert done.returncode == 2
    assert done.stderr.partition("error: ")[2] == "wave: this class has one clip, and needs two or more\n"
