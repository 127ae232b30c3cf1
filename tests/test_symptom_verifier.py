"""The symptom verifier, on training clips of everyday movement and on the sample's poses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wardsight
from wardsight.actions.symptom_verifier import shipped_verifier
from wardsight.api.inputs import model_in
from wardsight.core.labels import SYMPTOMS
from wardsight.pipeline.reading import read_tracked
from wardsight.sources.trackfile import read_tracks


@pytest.fixture(scope="module")
def reading(sample):
    return read_tracked(model_in(None), [(None, people) for people in read_tracks(sample)])


@pytest.mark.parametrize("name", ["ucf101/061.mkv", "wlasl/110.mkv"], ids=["brushing teeth", "signing at the mouth"])
def test_a_hand_at_the_face_is_no_cough(data, name):
    assert not [event for event in wardsight.watch(data / "everyday" / name, sound=False) if event.label in SYMPTOMS]


def test_a_cough_and_a_sneeze_are_still_found(sample):
    assert {event.label for event in wardsight.watch(sample)} >= set(SYMPTOMS)


@given(st.data())
def test_it_only_moves_probability_from_symptoms_to_other(reading, data):
    verdict, classes = data.draw(st.sampled_from(reading.verdicts)), reading.classes
    shares = np.array(data.draw(st.lists(st.floats(1e-6, 1), min_size=len(classes), max_size=len(classes))))
    before = shares / shares.sum()
    after = shipped_verifier().verified(before, classes, verdict.bout, verdict.context)
    symptoms = np.isin(classes.names, SYMPTOMS)
    assert after.sum() == pytest.approx(1)
    assert ((after >= 0) & (after <= before))[symptoms].all()
    assert after[~symptoms][1:] == pytest.approx(before[~symptoms][1:])
