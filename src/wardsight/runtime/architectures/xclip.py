"""X-CLIP's vision tower (Ni et al., 2022) is CLIP's, with a token in each layer for messages between frames."""

import json

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from wardsight.runtime.architectures.layers import Module, constant, padded, reshaped, sliced, standardised
from wardsight.runtime.weights import Weights

_MEAN, _DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_CLASS_TOKEN, _ALL_BUT_THE_MESSAGE = slice(1), slice(-1)


def frame_encoder(weights: Weights) -> ov.Model:
    """Build the tower, which gives an embedding for each of (n, side, side, 3) bytes as a video of its own."""
    tower = Module.pretrained(weights) / "vision_model"
    config = json.loads(weights.path("config.json").read_bytes())["vision_config"]
    side = config["image_size"]
    pictures = ops.parameter([-1, side, side, 3], np.uint8)
    patches = (tower / "embeddings.patch_embedding").patches(standardised(pictures, _MEAN, _DEVIATION))
    learnt = tower["embeddings.position_embedding.weight"].copy()
    learnt[0] += tower["embeddings.class_embedding"]
    tokens = (tower / "pre_layernorm").layer_norm(padded(patches, 1, 0) + constant(learnt[None]))
    layers = list(tower / "encoder.layers")
    for layer in layers:
        wanted = _CLASS_TOKEN if layer is layers[-1] else _ALL_BUT_THE_MESSAGE
        tokens = ops.concat([tokens, _message(layer, sliced(tokens, _CLASS_TOKEN))], 1)
        tokens = layer.clip_layer(tokens, config["num_attention_heads"], _quick_gelu, wanted)
    return ov.Model([reshaped((tower / "post_layernorm").layer_norm(tokens), [0, -1])], [pictures])


def _message(layer: Module, class_token: ov.Node) -> ov.Node:
    """Return the message token. A frame that is alone attends only to itself, which gives its own value."""
    message = (layer / "message_fc").linear(class_token)
    value = (layer / "message_attn.v_proj").linear((layer / "message_ln").layer_norm(message))
    return message + (layer / "message_attn.out_proj").linear(value)


def _quick_gelu(values: ov.Node) -> ov.Node:
    return ops.swish(values, constant(1.702))
