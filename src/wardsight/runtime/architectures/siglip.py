"""SigLIP 2 (Tschannen et al., 2025) has a tower for pictures and one for text. These are its base size."""

from dataclasses import replace

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from wardsight.runtime.architectures.layers import Module, constant, reshaped, standardised
from wardsight.runtime.weights import Weights

_HEADS = 12
_EPSILON = 1e-6
_MEAN = _DEVIATION = (0.5, 0.5, 0.5)
_LAST_TOKEN = slice(-1, None)


def picture_tower(weights: Weights, side: int) -> ov.Model:
    """Build the tower that gives an embedding for (1, side, side, 3) bytes."""
    tower = Module.pretrained(weights, _EPSILON) / "vision_model"
    pictures = ops.parameter([1, side, side, 3], np.uint8)
    tokens = (tower / "embeddings.patch_embedding").patches(standardised(pictures, _MEAN, _DEVIATION))
    tokens = tokens + constant(tower["embeddings.position_embedding.weight"][None])
    for layer in tower / "encoder.layers":
        tokens = layer.clip_layer(tokens, _HEADS, _gelu)
    tokens = (tower / "post_layernorm").layer_norm(tokens)

    head = tower / "head"
    pooled = _with_separate_projections(head / "attention").attention(constant(head["probe"]), tokens, tokens, _HEADS)
    pooled = pooled + (head / "mlp").feed_forward((head / "layernorm").layer_norm(pooled), _gelu)
    return ov.Model([reshaped(pooled, [0, -1])], [pictures])


def text_tower(weights: Weights) -> ov.Model:
    """Build the tower that gives an embedding for each of n sentences, from (n, tokens, width) vectors of its tokens.

    The table of those vectors is left out, since it is twice the size of the rest.
    """
    tower = Module.pretrained(weights, _EPSILON) / "text_model"
    positions = tower["embeddings.position_embedding.weight"]
    sentences = ops.parameter([-1, *positions.shape], np.float32)
    tokens = sentences + constant(positions[None])
    layers = list(tower / "encoder.layers")
    for layer in layers:
        tokens = layer.clip_layer(tokens, _HEADS, _gelu, _LAST_TOKEN if layer is layers[-1] else None)
    embeddings = (tower / "head").linear((tower / "final_layer_norm").layer_norm(tokens))
    return ov.Model([reshaped(embeddings, [0, -1])], [sentences])


def _with_separate_projections(attention: Module) -> Module:
    """Return torch's `MultiheadAttention` with its joint `in_proj` as the three layers that `attention` expects."""
    tensors = {}
    for kind in ("weight", "bias"):
        parts = [*np.split(attention[f"in_proj_{kind}"], 3), attention[f"out_proj.{kind}"]]
        for name, part in zip(("q_proj", "k_proj", "v_proj", "out_proj"), parts, strict=True):
            tensors[f"{attention.prefix}{name}.{kind}"] = part
    return replace(Module.of(tensors), prefix=attention.prefix)


def _gelu(values: ov.Node) -> ov.Node:
    return ops.gelu(values, "tanh")
