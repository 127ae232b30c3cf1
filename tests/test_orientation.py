"""A turned picture is named, and an upright one never is."""

import av
import numpy as np
import pytest

from wardsight.perception.orientation import choose_rotation, likely_rotation

LYING = ["urfall/videos/fall-01.mp4", "rooms/beds/fall-001.mp4", "rooms/beds/fall-0010.mp4"]


def frames(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", ["cough-sideways.mp4", "fall-sideways.mp4"])
def test_a_sideways_recording_is_named_throughout(data, name):
    pictures = frames(data / "field" / name)
    chosen = [pictures[0], pictures[len(pictures) // 2], pictures[-1]]
    assert [likely_rotation(pixels) for pixels in chosen] == [270] * 3


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_the_answer_is_clockwise(data, degrees):
    anticlockwise = np.rot90(frames(data / "urfall/videos/adl-01.mp4")[0], degrees // 90)
    assert likely_rotation(anticlockwise) == degrees


@pytest.mark.parametrize("name", LYING)
def test_someone_lying_down_does_not_turn_the_room(data, name):
    pictures = frames(data / name)
    for pixels in (pictures[0], pictures[-1]):
        noise = np.random.default_rng(0).normal(0, 12, (*pixels.shape[:2], 1))
        grey = (pixels.mean(2, keepdims=True) + noise).clip(0, 255).astype(np.uint8).repeat(3, 2)
        assert [likely_rotation(each) for each in (pixels, grey, pixels // 5)] == [None] * 3


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (255, 0), (10, 4), (128, 40)])
@pytest.mark.parametrize("shape", [(360, 640, 3), (640, 360, 3), (1, 1, 3)])
def test_a_picture_of_nothing_has_no_rotation(level, noise, shape):
    pixels = np.random.default_rng(0).normal(level, noise, shape).clip(0, 255).astype(np.uint8)
    assert likely_rotation(pixels) is None


@pytest.mark.parametrize(
    ("upright", "answer"),
    [
        ([0.05, 0.9, 0.05, 0.1], 90),
        ([0.05, 0.9, 0.05, 0.8], None),
        ([0.4, 0.9, 0.05, 0.1], None),
        ([0.05, 0.2, 0.05, 0.1], None),
    ],
)
def test_only_a_clear_winner_is_named(upright, answer):
    probabilities = np.array([[each, *[(1 - each) / 3] * 3] for each in upright])
    assert choose_rotation(probabilities) == answer
