"""DETR (Carion et al., 2020) is a ResNet and a transformer that answer a fixed number of queries about a picture."""

import json

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from wardsight.runtime.architectures.layers import Module, as_tokens, constant, reshaped, sliced, standardised
from wardsight.runtime.weights import Weights

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_TEMPERATURE = 10_000


def detector(weights: Weights) -> ov.Model:
    """Build the network, which takes (1, height, width, 3) bytes of any size.

    It gives each query's probability of being a person, its box, and its probability of being each class. A box is its
    centre and size, in shares of the picture.
    """
    root = Module.pretrained(weights)
    config = json.loads(weights.path("config.json").read_bytes())
    pictures = ops.parameter([1, -1, -1, 3], np.uint8)
    planes = _resnet(root / "model.backbone.conv_encoder.model", standardised(pictures, _MEAN, _DEVIATION))
    planes = (root / "model.input_projection").convolution(planes)
    answers = _transformer(root / "model", planes, config["encoder_attention_heads"])

    *hidden, last = root / "bbox_predictor.layers"
    boxes = answers
    for layer in hidden:
        boxes = ops.relu(layer.linear(boxes))
    with_nothing = ops.softmax((root / "class_labels_classifier").linear(answers), 2)
    classes, person = sliced(with_nothing, slice(-1), axis=2), config["label2id"]["person"]
    people = reshaped(sliced(with_nothing, slice(person, person + 1), axis=2), [0, 0])
    return ov.Model([people, ops.sigmoid(last.linear(boxes)), classes], [pictures])


def _resnet(resnet: Module, planes: ov.Node) -> ov.Node:
    planes = ops.relu((resnet / "conv1").convolution(planes, stride=2, padding=3, norm=resnet / "bn1"))
    planes = ops.max_pool(planes, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
    for stage in (1, 2, 3, 4):
        for index, block in enumerate(resnet / f"layer{stage}"):
            planes = _bottleneck(block, planes, stride=2 if stage > 1 and index == 0 else 1)
    return planes


def _bottleneck(block: Module, planes: ov.Node, stride: int) -> ov.Node:
    narrow = ops.relu((block / "conv1").convolution(planes, norm=block / "bn1"))
    narrow = ops.relu((block / "conv2").convolution(narrow, stride, padding=1, norm=block / "bn2"))
    if "downsample" in block:
        planes = (block / "downsample.0").convolution(planes, stride, norm=block / "downsample.1")
    return ops.relu(ops.add((block / "conv3").convolution(narrow, norm=block / "bn3"), planes))


def _transformer(model: Module, planes: ov.Node, heads: int) -> ov.Node:
    """Return a token for each query. Positions are added to the queries and keys of each layer, never to its values."""
    queries = model["query_position_embeddings.weight"][None]
    memory, positions = as_tokens(planes), _positions(planes, width=queries.shape[-1])
    for layer in model / "encoder.layers":
        placed = memory + positions
        memory = _feed_forward(layer, _attend(layer, "self_attn", memory, (placed, placed, memory), heads))

    keys = memory + positions
    answers, asked = constant(np.zeros_like(queries)), constant(queries)
    for layer in model / "decoder.layers":
        placed = answers + asked
        answers = _attend(layer, "self_attn", answers, (placed, placed, answers), heads)
        answers = _feed_forward(layer, _attend(layer, "encoder_attn", answers, (answers + asked, keys, memory), heads))
    return (model / "decoder.layernorm").layer_norm(answers)


def _attend(layer: Module, name: str, tokens: ov.Node, inputs: tuple[ov.Node, ov.Node, ov.Node], heads: int) -> ov.Node:
    return (layer / f"{name}_layer_norm").layer_norm(tokens + (layer / name).attention(*inputs, heads))


def _feed_forward(layer: Module, tokens: ov.Node) -> ov.Node:
    return (layer / "final_layer_norm").layer_norm(tokens + layer.feed_forward(tokens, ops.relu))


def _positions(planes: ov.Node, width: int) -> ov.Node:
    """Return a token for each place: sines and cosines in turn, of how far down it is, and then of how far across."""
    pair, is_cosine = np.divmod(np.arange(width // 2).reshape(1, -1, 1, 1), 2)
    frequencies = constant(2 * np.pi / _TEMPERATURE ** (4 * pair / width))
    ones = ops.broadcast(constant([1]), ops.shape_of(sliced(planes, slice(1))))
    angles = []
    for axis in (2, 3):
        counts = ops.cum_sum(ones, np.array(axis))
        angles.append(counts / sliced(counts, slice(-1, None), axis) * frequencies + constant(is_cosine * np.pi / 2))
    return as_tokens(ops.sin(ops.concat(angles, 1)))
