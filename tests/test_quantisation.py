"""A calibrated network gives nearly the same answers in int8."""

import numpy as np
import openvino as ov
import pytest
import safetensors.numpy
from openvino import opset13 as ops

from wardsight.core.arrays import l2_normalise
from wardsight.perception import xclip
from wardsight.runtime.architectures.layers import Module
from wardsight.runtime.architectures.xclip import frame_encoder
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Built
from wardsight.runtime.quantisation import input_ranges
from wardsight.runtime.weights import XCLIP
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

RNG = np.random.default_rng(0)
SPREADS = np.geomspace(0.05, 50, 64)  # a transformer's channels differ as widely
TENSORS = {"weight": RNG.normal(size=(32, 64)) / SPREADS, "bias": RNG.normal(size=32)}
TOKENS = (RNG.normal(size=(4, 50, 64)) * SPREADS).astype(np.float32)


def layer():
    tokens = ops.parameter([-1, 50, 64], np.float32)
    return ov.Model([Module.of(TENSORS).linear(tokens)], [tokens])


def test_int8_is_close_to_f32_and_has_its_own_place_in_the_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
    safetensors.numpy.save_file(input_ranges(layer(), [TOKENS]), ranges := tmp_path / "ranges.safetensors")
    answers = {}
    for precision in ("f32", "int8"):
        monkeypatch.setenv("WARDSIGHT_PRECISION", precision)
        [answers[precision]] = Network("layer", Built(layer), ranges=ranges)(TOKENS)
    error = np.abs(answers["int8"] - answers["f32"]).mean() / answers["f32"].std()
    assert 0.002 < error < 0.03


@pytest.mark.slow
def test_the_shipped_ranges_fit_x_clip(monkeypatch, clip):
    crops = np.array([frame.pixels[30:254, 150:374] for frame in open_recording(Source.at(clip)).frames()][::20])
    answers = []
    for precision in ("f32", "int8"):
        monkeypatch.setenv("WARDSIGHT_PRECISION", precision)
        network = Network(xclip.NETWORK.name, Built(lambda: frame_encoder(XCLIP)), ranges=xclip.RANGES_FILE)
        answers.append(l2_normalise(network(crops)[0]))
    assert 0.98 < (answers[0] * answers[1]).sum(1).min() < 1
