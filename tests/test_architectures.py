"""The graphs that are built for OpenVINO give what their torch modules give, on the CPU and by the GPU's code."""

import hashlib
from dataclasses import replace

import numpy as np
import openvino as ov
import pytest
import torch
import transformers
from safetensors.numpy import save
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from wardsight import InputError
from wardsight.actions.decisions import Classes
from wardsight.actions.features.skeleton import FEATURES
from wardsight.actions.networks.skeleton_ensemble import ensemble_of
from wardsight.actions.networks.tcn import TCN, Ensemble
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.actions.networks.trained import stored_tensors
from wardsight.runtime.architectures import detr, siglip, xclip
from wardsight.runtime.graph import Graph
from wardsight.runtime.weights import DETR, SIGLIP_PICTURES, TENSORS, XCLIP

SMALL = {"hidden_size": 24, "intermediate_size": 16, "num_hidden_layers": 2}


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


@pytest.fixture
def shrunk(monkeypatch, tmp_path):
    """Make a pinned network with small, random tensors, and return it with a record of them."""

    def make(pinned, architecture):
        config = transformers.AutoConfig.from_pretrained(pinned.fetch())
        config.vision_config.update(SMALL)
        config.text_config.update(SMALL | {"vocab_size": 50, "projection_size": 24})
        model = architecture(config).eval()
        for tensor in model.parameters():
            tensor.normal_(std=0.3)
        monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
        content = save({name: tensor.numpy() for name, tensor in model.state_dict().items()})
        weights = replace(pinned, files={TENSORS: hashlib.sha256(content).hexdigest()}, part=None)
        config.save_pretrained(weights.folder)
        weights.path(TENSORS).write_bytes(content)
        return model, weights

    return make


def two_pictures(height, width):
    return torch.randint(256, (2, height, width, 3), dtype=torch.uint8)


def planes(pictures, mean, deviation):
    return ((pictures / 255 - torch.tensor(mean)) / torch.tensor(deviation)).permute(0, 3, 1, 2)


def assert_gives(graph, batch, *expected):
    rows = len(batch) if graph.input().partial_shape[0].is_dynamic else 1
    on_cpu = ov.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(batch[:rows].numpy()).to_tuple()
    for ours, in_torch, theirs in zip(on_cpu, Graph(graph)(batch), expected, strict=True):
        np.testing.assert_allclose(ours, theirs[:rows], atol=2e-4)
        np.testing.assert_allclose(in_torch, theirs, atol=2e-4)
    layers = [node for node in graph.get_ops() if node.get_type_name() in ("Convolution", "MatMul")]
    assert len({node.friendly_name for node in layers if node.friendly_name.endswith(".weight")}) == len(layers)


def test_detr():
    model, pictures = transformers.AutoModelForObjectDetection.from_pretrained(DETR.fetch()), two_pictures(96, 160)
    found = model(pixel_values=planes(pictures, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD))
    classes = found.logits.softmax(-1)[..., :-1]
    people = classes[..., model.config.label2id["person"]]
    assert_gives(detr.detector(DETR), pictures, people, found.pred_boxes, classes)


def test_xclip_takes_each_picture_as_a_video_of_its_own(shrunk):
    (model, weights), pictures = shrunk(XCLIP, transformers.XCLIPModel), two_pictures(224, 224)
    for layer in model.vision_model.encoder.layers:
        layer.num_frames = 1
    expected = model.vision_model(planes(pictures, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)).pooler_output
    assert_gives(xclip.frame_encoder(weights), pictures, expected)


def test_both_towers_of_siglip(shrunk):
    (model, weights), pictures = shrunk(SIGLIP_PICTURES, transformers.SiglipModel), two_pictures(224, 224)
    expected = model.vision_model(planes(pictures, [0.5] * 3, [0.5] * 3)).pooler_output
    assert_gives(siglip.picture_tower(weights, 224), pictures, expected)
    sentences = torch.randint(50, (2, 64))
    vectors = model.text_model.embeddings.token_embedding(sentences)
    assert_gives(siglip.text_tower(weights), vectors, model.text_model(sentences).pooler_output)


SKELETON, CLASSES = TcnSettings(members=2, width=8, dilations=(1, 0, 10)), Classes(["other", "cough", "fall"])


@pytest.fixture
def skeleton_tensors(monkeypatch, tmp_path):
    monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
    ensemble = Ensemble(TCN(FEATURES, len(CLASSES), SKELETON) for _ in range(SKELETON.members))
    for tensor in ensemble.parameters():
        tensor.normal_(std=0.3)
    return stored_tensors(ensemble)


def test_the_skeleton_network_watches_as_it_was_trained(skeleton_tensors):
    built, trained = (ensemble_of(CLASSES, SKELETON, skeleton_tensors) for _ in range(2))
    for ticks in (1, 7, 60):
        features = torch.randn(2, ticks, FEATURES).numpy()
        features[..., 0] = features[..., 0] > -1
        np.testing.assert_allclose(built(features), trained.in_torch()(features), atol=1e-4)


@pytest.mark.parametrize("change", [{"members": 1}, {"members": 3}, {"width": 9}, {"dilations": (1, 0)}])
def test_a_skeleton_network_that_does_not_fit_its_settings_is_refused(skeleton_tensors, change):
    with pytest.raises(InputError, match="does not fit the skeleton network"):
        ensemble_of(CLASSES, SKELETON.model_copy(update=change), skeleton_tensors).network.load()
