"""These tests cover windows of a track, the bouts in their scores, and their features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight.actions.bouts import LONGEST, BoutFinder, bouts_in
from wardsight.actions.features.skeleton import skeleton_features
from wardsight.core import boxes, joints
from wardsight.core.window import Sighting, Window, whole_tracks
from wardsight.sources.trackfile import read_tracks
from wardsight.training.augment import augment
from wardsight.training.synthetic import busy_hands, going_down

KINDS, FALL = np.array([0, 1, 1, 3, 4]), 4  # other, two classes that look alike, one more, and a fall


@pytest.fixture(scope="module")
def track(sample):
    return whole_tracks(read_tracks(sample))[1].cut(0, 50)


def scores(*runs):
    """Return log probabilities for runs of (class, ticks)."""
    return np.log(np.eye(5)[np.concatenate([[label] * ticks for label, ticks in runs])] * 0.95 + 0.01)


@pytest.mark.parametrize(
    ("runs", "spans"),
    [
        ([(0, 30)], []),
        ([(0, 5), (1, 2), (0, 20)], []),
        ([(0, 5), (1, 20), (0, 20)], [(5, 25)]),
        ([(1, 10), (0, 4), (1, 10)], [(0, 24)]),
        ([(1, 10), (0, 10), (1, 10)], [(0, 10), (20, 30)]),
        ([(1, 20), (2, 20)], [(0, 40)]),
        ([(1, 25), (3, 25)], [(0, 25), (25, 50)]),
        ([(1, 12), (3, 25)], [(0, 37)]),
        ([(3, 25), (4, 10)], [(0, 25), (25, 35)]),
        ([(1, 20), (3, 3), (1, 20)], [(0, 43)]),
        ([(3, LONGEST + 20)], [(0, LONGEST), (LONGEST, LONGEST + 20)]),
    ],
)
def test_bouts(runs, spans):
    assert [(bout.start, bout.stop) for bout in bouts_in(0, scores(*runs), KINDS, FALL)] == spans


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 15)), min_size=1, max_size=12), st.integers(1, 12))
def test_bouts_do_not_overlap_or_depend_on_the_hop(runs, hop):
    every, finder = scores(*runs), BoutFinder(KINDS, FALL)
    pieces = [bout for start in range(0, len(every), hop) for bout in finder.add(start, every[start : start + hop])]
    spans = [(bout.start, bout.stop) for bout in [*pieces, *finder.finish()]]
    assert spans == [(bout.start, bout.stop) for bout in bouts_in(0, every, KINDS, FALL)]
    assert sorted(np.ravel(spans)) == list(np.ravel(spans))


def test_short_gaps_are_bridged_and_long_ones_are_not(track):
    window = Window.of([Sighting(t, track.xyxy[t], track.poses[t], track.metre[t]) for t in (3, 5, 20)])
    assert np.flatnonzero(window.posed).tolist() == [0, 1, 2, 17]
    np.testing.assert_allclose(window.poses[1], track.poses[[3, 5]].mean(0), atol=1e-3)


@given(st.floats(0.5, 8), st.floats(-500, 500))
def test_features_ignore_place_and_size(track, zoom, shift):
    poses = track.poses * [zoom, zoom, zoom, 1] + [shift, shift, 0, 0]
    moved = Window(0, track.xyxy * zoom + shift, poses, track.metre * zoom)
    np.testing.assert_allclose(*skeleton_features([track, moved]), atol=5e-3)


def test_a_hidden_joint_is_never_read_as_a_position(track):
    hidden, elsewhere = track.poses.copy(), track.poses.copy()
    hidden[:, 13:23, 3] = elsewhere[:, 13:23, 3] = hidden[:, 23:, 3] = elsewhere[:, 23:, 3] = 0
    elsewhere[:, 13:, :3] += 77
    np.testing.assert_array_equal(
        *skeleton_features([Window(0, track.xyxy, p, track.metre) for p in (hidden, elsewhere)])
    )


def test_mirroring_swaps_sides(track):
    mirrored = track.mirrored()
    np.testing.assert_array_equal(mirrored.poses[:, joints.WRISTS[0], 0], -track.poses[:, joints.WRISTS[1], 0])
    np.testing.assert_array_equal(mirrored.mirrored().xyxy, track.xyxy)


@given(st.integers(0, 10**6))
def test_augmentation_invents_nobody(track, seed):
    rng, padded = np.random.default_rng(seed), track.cut(-5, 55)
    changed = augment(busy_hands(padded, rng), rng, any_side=True)
    assert (changed.present == padded.present).all()
    assert np.isfinite(skeleton_features([changed])).all()


@given(st.integers(0, 10**6))
def test_a_staged_fall_ends_low(track, seed):
    fallen = going_down(track, np.random.default_rng(seed), start=5, ticks=8)
    assert fallen.xyxy[-1, 1] - track.xyxy[0, 1] > boxes.extent(track.xyxy[0])[1] / 3
