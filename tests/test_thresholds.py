"""Each label has its own threshold, and no other label's bears on falls."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import wardsight
from wardsight import Costs, InputError
from wardsight.actions.decisions import Classes
from wardsight.actions.thresholds import Thresholds, thresholds_of
from wardsight.cli.main import app
from wardsight.evaluation.events import Candidate, TimedVideo, event_figures
from wardsight.site.config import read_site

CLASSES = Classes(["other", "cough", "sneeze", "fall", "wave"])
CAMERA = '[[cameras]]\nname = "Hall"\nsource = "rtsp://127.0.0.1:9/live"\n'


@pytest.mark.parametrize(
    ("typed", "cough_sneeze_fall_wave"),
    [
        ((), [0.5, 0.5, 0.5, 0.5]),
        (0.9, [0.9, 0.9, 0.5, 0.9]),
        (np.float32(0.25), [0.25] * 4),
        ({"Cough": 0.8}, [0.8, 0.8, 0.5, 0.5]),
        ({"cough": 0.8, "sneeze": 0.6, "default": 1}, [0.8, 0.6, 0.5, 1]),
        ([" FALL = .9", "0.6", "0.7"], [0.7, 0.7, 0.9, 0.7]),
        ("0.3,sneeze=0.8, wave=1", [0.8, 0.8, 0.3, 1]),
    ],
)
def test_thresholds_are_read_as_people_give_them(typed, cough_sneeze_fall_wave):
    thresholds = thresholds_of(typed)
    assert [thresholds.of(label) for label in CLASSES.names[1:]] == cough_sneeze_fall_wave
    assert thresholds_of(str(thresholds)) == thresholds


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (0, "0 is not above 0"),
        (float("nan"), "nan is not above 0"),
        (True, "give a number"),
        ({"cough": 80}, "cough=80 is not above 0 and at most 1"),
        ({"cough": None}, "cough=None: give a number"),
        ({"cough": 0.8, "COUGH": 0.7}, "given twice"),
        ("cough=0,8", "decimals with a point"),
        ("cough", "such as cough=0.8"),
        ([0.3, 0.9], "not a list"),
        ("=0.8", "name the label"),
        ("coughs=0.8", "no event called coughs; it has .*cough"),
        ({"other": 0.8}, "no event called other"),
    ],
)
def test_a_mistake_is_named(sample, typed, cause):
    with pytest.raises(InputError, match=f"^threshold: .*{cause}"):
        next(wardsight.watch(sample, threshold=typed))


@pytest.mark.parametrize(
    ("probabilities", "typed", "decision"),
    [
        ([0.2, 0.45, 0.3, 0.05, 0], "cough=0.7", ("cough", 0.75)),
        ([0.2, 0.3, 0.45, 0.05, 0], "cough=0.8", None),
        ([0.2, 0.45, 0.3, 0.05, 0], "cough=0.8,sneeze=0.5", None),
        ([0.2, 0.3, 0.45, 0.05, 0], "cough=0.8,sneeze=0.5", ("sneeze", 0.75)),
        ([0, 0.3, 0.3, 0.4, 0], "cough=0.8,fall=0.4", ("fall", 0.4)),
        ([0, 0.3, 0.3, 0.4, 0], "fall=0.4", ("fall", 0.4)),
        ([0.4, 0, 0, 0.6, 0], "0.9", ("fall", 0.6)),
        ([0.4, 0, 0, 0.6, 0], "fall=0.9", None),
        ([0, 0.6, 0, 0, 0.4], "0.3,cough=0.9", ("wave", 0.4)),
    ],
)
def test_a_bout_becomes_one_event_at_most(probabilities, typed, decision):
    assert CLASSES.decide(np.array(probabilities), thresholds_of(typed)) == decision


SHARE = st.floats(0.01, 1)


@given(
    st.lists(SHARE, min_size=5, max_size=5), st.dictionaries(st.sampled_from([*CLASSES.names[1:], "default"]), SHARE)
)
def test_falls_depend_on_their_own_threshold_alone(weights, typed):
    probabilities, thresholds = np.array(weights) / sum(weights), thresholds_of(typed)
    label, _ = CLASSES.decide(probabilities, thresholds) or (None, 0)
    assert (label == "fall") == (probabilities[CLASSES.fall] >= typed.get("fall", min(thresholds.default, 0.5)))


def test_the_command_takes_the_option_several_times(sample):
    usual = [event.label for event in wardsight.watch(sample)]
    done = CliRunner().invoke(app, ["watch", str(sample), "--json", "--threshold", "1", "--threshold", "Cough=0.5"])
    kept = [label for label in usual if label in ("cough", "sneeze", "fall")]
    assert 0 < len(done.stdout.splitlines()) == len(kept) < len(usual)


def test_a_site_takes_a_number_or_a_table_and_refuses_an_unknown_label(tmp_path):
    path = tmp_path / "site.toml"
    for text, expected in {
        "threshold = 0.8\n": Thresholds(0.8),
        "[Threshold]\nDefault = 0.6\nCough = 0.8\n": Thresholds(0.6, (("cough", 0.8),)),
    }.items():
        path.write_text(text + CAMERA)
        assert read_site(path).threshold == expected
    for text, cause in {"{cough = 8}": "threshold: cough=8 is not", "{cuogh = 0.8}": "no event called cuogh"}.items():
        path.write_text(f"threshold = {text}\n{CAMERA}")
        with pytest.raises(InputError, match=cause):
            wardsight.serve(path)


def test_the_sweep_counts_what_watch_would_give():
    actions = [("fall", (10, 12)), ("fall", (50, 52)), ("sneeze", (80, 82))]
    candidates = [
        Candidate("fall", (10, 12), 0.6),
        Candidate("cough", (50, 52), 0.6, (("fall", 0.35),)),
        Candidate("cough", (80, 82), 0.9),
    ]
    figures = event_figures([TimedVideo(actions, candidates, 3600)], Costs(), thresholds_of("0.95,fall=0.7"))
    found = {point.option: (point.found, point.false_alarms) for point in figures.curve}
    assert [found[option] for option in ("0.3", "0.5", "0.8", "0.99")] == [(3, 0), (2, 1), (2, 0), (1, 0)]
    assert [(point.option, point.recall) for point in figures.best_by_label.values()] == [
        ("fall=0.35", 1),
        ("sneeze=0.61", 1),
    ]
    assert (figures.given.option, figures.given.found) == ("0.95,fall=0.7", 0)
