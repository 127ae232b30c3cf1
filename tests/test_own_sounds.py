"""`train` adds a site's own sounds to a model, which then hears them."""

import shutil

import pytest

import wardsight
from wardsight.training.sounds import fit


@pytest.fixture
def folder(ffmpeg, data, tmp_path):
    """Three call bells, and some speech."""
    for name in ("call bell", "other"):
        (tmp_path / "sounds" / name).mkdir(parents=True)
    for pitch in (980, 1000, 1020):
        bell = f"aevalsrc=0.3*sin(2*PI*{pitch}*t)*exp(-6*mod(t\\,0.5)):d=1.5:s=16000"
        ffmpeg("-f", "lavfi", "-i", bell, tmp_path / f"sounds/call bell/{pitch}.flac")
    for number in (1, 2, 3):
        shutil.copy(data / f"sound/speech/000{number}.opus", tmp_path / "sounds/other")
    return tmp_path / "sounds"


def test_a_sound_is_learnt_and_heard_beside_all_that_the_model_knew(folder, cough, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "MAX_COPIES", 3)
    (folder / "other/broken.wav").write_text("no sound")
    trained = wardsight.train(folder, model := tmp_path / "model")
    assert (trained.training.sounds["call bell"].found, trained.training.sounds["call bell"].flagged) == (3, 0)
    assert "broken.wav" in trained.errors[0]
    files = [folder / "call bell/1000.flac", cough, folder / "other/0001.opus"]
    assert [result.label for result in wardsight.classify(files, model=model)] == ["call bell", "cough", "other"]
    [event] = wardsight.watch(files[0], model=model, threshold={"call bell": 0.4}, out=tmp_path / "out")
    assert (event.label, event.person, event.evidence) == ("call bell", None, "sound")
    assert list(wardsight.watch(sample, model=model)) == list(wardsight.watch(sample))


def test_sounds_that_cannot_be_learnt_are_refused(folder, tmp_path):
    with pytest.raises(wardsight.InputError, match="without a recipe"):
        wardsight.train(folder, tmp_path / "model", recipe="restcn")
    with pytest.raises(wardsight.InputError, match="only `train`"):
        wardsight.evaluate(folder)
    (folder / "call bell").rename(folder / "Fall")
    with pytest.raises(wardsight.InputError, match="fall: the model sees"):
        wardsight.train(folder, tmp_path / "model")
