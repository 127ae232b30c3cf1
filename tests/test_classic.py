import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from wardsight.actions.features.handcrafted import GREY_LEVELS, HOG, MIRRORED, describe_crops
from wardsight.core.frame import Frame
from wardsight.perception.regions import RegionTracker
from wardsight.perception.segmentation import hsi, uniform_threshold


@given(st.tuples(*[st.integers(0, 255)] * 3).filter(lambda colour: len(set(colour)) > 1))
def test_hue_is_the_paper_s_with_both_differences_halved(colour):
    r, g, b = colour
    angle = np.arccos(np.clip(((r - g) + (r - b)) / 2 / np.sqrt((r - g) ** 2 + (r - b) * (g - b)), -1, 1)) / (2 * np.pi)
    expected = 1 - angle if b > g else angle, 1 - 3 * min(colour) / sum(colour), sum(colour) / 765
    assert [plane.item() for plane in hsi(np.array([[colour]], np.uint8))] == pytest.approx(expected, abs=2e-3)


def test_the_uniform_distribution_has_the_corrected_variance():
    assert uniform_threshold(2, 14) == pytest.approx(8 - np.sqrt(12**2 / 12))


def test_a_region_has_3863_features_and_their_mirror_image_is_a_reordering():
    crop = np.random.default_rng(0).integers(0, 256, (128, 64), np.uint8)
    plain, mirrored = describe_crops([[crop], [crop[:, ::-1]]])
    assert plain.shape == (3780 + 24 + 59,)
    assert np.abs(plain[MIRRORED] - mirrored)[: HOG + 24].mean() < 0.005
    matrix = graycomatrix(crop // 16, [1], np.arange(4) * np.pi / 4, GREY_LEVELS, True, True)
    assert plain[[HOG, HOG + 5]] == pytest.approx(
        [graycoprops(matrix, "contrast").mean() * 10 / 256, graycoprops(matrix, "ASM").mean()]
    )


def scene(ticks, draw):
    rng = np.random.default_rng(0)
    for tick in range(ticks):
        pixels = np.full((144, 192, 3), 170, np.uint8) + rng.integers(0, 6, (144, 192, 1), np.uint8)
        pixels[100:104] = 40  # a skirting board
        draw(pixels, tick)
        yield Frame(pixels, tick, tick + 1, (384, 288))


def waving(pixels, tick):
    pixels[30:120, 80:100] = 40
    pixels[35 + tick % 4 * 5 : 42 + tick % 4 * 5, 100:120] = 40


def test_a_waving_arm_gives_the_whole_body_and_noise_gives_nothing():
    *_, (_, people) = RegionTracker().follow(scene(12, waving))
    assert people.ids.tolist() == [1]
    assert people.xyxy[0] == pytest.approx([140, 60, 235, 240], abs=16)
    assert not any(len(people.ids) for _, people in RegionTracker().follow(scene(12, lambda *_: None)))


def test_what_the_sorter_rejects_is_nobody():
    assert not any(len(people.ids) for _, people in RegionTracker(lambda *_: -1).follow(scene(12, waving)))
