"""Pictures and sentences as unit vectors in one space, by SigLIP 2."""

import hashlib
from collections.abc import Sequence

import numpy as np
import openvino as ov
from PIL import Image
from safetensors import safe_open

from wardsight.arrays import Floats, Pixels, unit
from wardsight.datasets import cache
from wardsight.runtime.engine import Network, from_torch
from wardsight.runtime.weights import SIGLIP

DIMENSIONS, SIDE, TOKENS = 768, 224, 64
AT_ONCE = 16


def _convert_pictures() -> ov.Model:
    import torch

    from wardsight.runtime.pretrained import PictureTower

    return from_torch(PictureTower(SIGLIP), torch.zeros((1, SIDE, SIDE, 3), dtype=torch.uint8), (1, SIDE, SIDE, 3))


def _convert_text() -> ov.Model:
    import torch

    from wardsight.runtime.pretrained import TextTower

    return from_torch(TextTower(SIGLIP), torch.zeros((2, TOKENS, DIMENSIONS)), (-1, TOKENS, DIMENSIONS))


PICTURES = Network(f"{SIGLIP.name}-pictures-1", _convert_pictures)
TEXT = Network(f"{SIGLIP.name}-text-1", _convert_text)


def embed_picture(pixels: Pixels) -> Floats:
    square = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return unit(PICTURES(np.array(square)[None])[0][0])


def embed_sentences(sentences: Sequence[str]) -> Floats:
    """(sentences, `DIMENSIONS`). They are cached, so a second run does not load the text network."""
    names = {
        text: f"{TEXT.name}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:32]}" for text in sentences
    }
    known = {text: stored["vector"] for text, name in names.items() if (stored := cache.recall(name))}
    if missing := [text for text in names if text not in known]:
        for text, vector in zip(missing, _encode(missing), strict=True):
            known[text] = vector
            cache.keep(names[text], {"vector": vector})
    return np.array([known[text] for text in sentences])


def _encode(sentences: Sequence[str]) -> Floats:
    from tokenizers import Tokenizer

    folder = SIGLIP.fetch()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS)
    ids = [each.ids for each in tokenizer.encode_batch([text.encode(errors="replace").decode() for text in sentences])]
    used, places = np.unique(ids, return_inverse=True)
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        table = weights.get_slice("text_model.embeddings.token_embedding.weight")
        vectors = np.concatenate([table[token : token + 1] for token in used.tolist()])
    batches = (vectors[places[first : first + AT_ONCE]] for first in range(0, len(ids), AT_ONCE))
    return unit(np.concatenate([TEXT(batch)[0] for batch in batches]))
