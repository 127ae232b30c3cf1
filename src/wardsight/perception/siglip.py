"""SigLIP 2 turns pictures and sentences into unit vectors in one space."""

import hashlib
import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image
from safetensors import safe_open

from wardsight.core.arrays import Floats, Pixels, l2_normalise
from wardsight.runtime import array_cache
from wardsight.runtime.architectures.siglip import picture_tower, text_tower
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Built
from wardsight.runtime.weights import SIGLIP_PICTURES, SIGLIP_TEXT, TENSORS

log = logging.getLogger(__name__)

DIMENSIONS = 768
"""The length of an embedding."""
SIDE = 224
"""The width and height at which pictures are read."""
TOKENS = 64
"""The length to which sentences are padded or cut."""
BATCH_SIZE = 16
"""Sentences in one batch."""

PICTURES = Network(f"{SIGLIP_PICTURES.tag}-pictures-1", Built(partial(picture_tower, SIGLIP_PICTURES, SIDE)))
TEXT = Network(f"{SIGLIP_TEXT.tag}-text-1", Built(partial(text_tower, SIGLIP_TEXT)))


def embed_picture(pixels: Pixels) -> Floats:
    """Return the (`DIMENSIONS`,) embedding of an RGB picture of any size."""
    square = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return l2_normalise(PICTURES(np.array(square)[None])[0][0])


def embed_sentences(sentences: Sequence[str]) -> Floats:
    """Return (sentences, `DIMENSIONS`) embeddings. They are cached, so a second run does not load the text network."""
    names = {
        text: f"{TEXT.name}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:32]}" for text in sentences
    }
    known = {text: stored["vector"] for text, name in names.items() if (stored := array_cache.recall(name))}
    if missing := [text for text in names if text not in known]:
        if len(missing) > BATCH_SIZE:
            log.info("Encoding %d sentences (once)", len(missing))
        for text, vector in zip(missing, _encode(missing), strict=True):
            known[text] = vector
            array_cache.keep(names[text], {"vector": vector})
    return np.array([known[text] for text in sentences])


def _encode(sentences: Sequence[str]) -> Floats:
    """Run the text network, and read only the rows of its large table of tokens that these sentences use."""
    from tokenizers import Tokenizer

    files = SIGLIP_TEXT.fetch_files()
    tokenizer = Tokenizer.from_file(str(files["tokenizer.json"]))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS)
    ids = [each.ids for each in tokenizer.encode_batch([text.encode(errors="replace").decode() for text in sentences])]
    used, places = np.unique(ids, return_inverse=True)
    with safe_open(files[TENSORS], "numpy") as weights:
        table = weights.get_slice("text_model.embeddings.token_embedding.weight")
        vectors = np.concatenate([table[token : token + 1] for token in used.tolist()])
    batches = (vectors[places[first : first + BATCH_SIZE]] for first in range(0, len(ids), BATCH_SIZE))
    return l2_normalise(np.concatenate([TEXT(batch)[0] for batch in batches]))
