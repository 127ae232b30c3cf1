"""A camera's shake and a change of light are told from a change in the room."""

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wardsight.perception.camera_motion import camera_motion, corners_in
from wardsight.perception.scene_change import has_changed, has_changed_beyond_shake, signature_of

SHIFTS = st.tuples(st.floats(-6, 6), st.floats(-6, 6))
seeded = settings(derandomize=True, max_examples=25, deadline=None)


def room(seed):
    rng = np.random.default_rng(seed)
    grey = np.full((240, 320), 120, np.uint8)
    for corner in rng.integers([0, 0], [300, 220], (30, 2)):
        cv2.rectangle(
            grey, corner.tolist(), (corner + rng.integers(15, 70, 2)).tolist(), int(rng.integers(60, 200)), -1
        )
    return cv2.blur(grey, (3, 3))


def moved(grey, shift):
    return cv2.warpAffine(grey, np.c_[np.eye(2), shift], grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


@seeded
@given(st.integers(0, 99), SHIFTS)
def test_the_camera_s_motion_is_found(seed, shift):
    before = room(seed)
    matrix = camera_motion(before, moved(before, shift), corners_in(before))
    assert np.abs(matrix @ [160, 120, 1] - [160, 120] - shift).max() < 0.3


@seeded
@given(st.integers(0, 99), SHIFTS, st.floats(0.5, 1.2), st.integers(20, 260), st.integers(20, 190))
def test_shake_is_no_change_and_hides_none(seed, shift, gain, left, top):
    before = room(seed)
    someone = cv2.rectangle(before.copy(), (left, top), (left + 30, top + 25), 15, -1)

    def changed(after):
        shown = cv2.convertScaleAbs(moved(after, shift), alpha=gain)
        return has_changed_beyond_shake(signature_of(before), signature_of(shown))

    assert not changed(before)
    assert changed(someone)


def test_someone_who_moves_before_a_bare_wall_is_not_taken_for_the_camera():
    before, after = np.full((2, 240, 320), 150, np.uint8)
    before[60:200, 100:160] = after[60:200, 106:166] = room(0)[::-1, ::2][:140, :60] // 2
    assert camera_motion(before, after, corners_in(before)) is None
    assert has_changed_beyond_shake(signature_of(before), signature_of(after))


def test_a_camera_that_is_turned_to_another_view_has_changed():
    before, after = signature_of(room(0)), signature_of(moved(room(0), (40, 0)))
    assert has_changed(before, after)
    assert has_changed_beyond_shake(before, after)
