"""MiniLM gives the word vectors for a scene graph's objects and relations."""

import threading
from functools import cache, lru_cache
from typing import Any

from wardsight.core.arrays import Floats, l2_normalise
from wardsight.runtime.weights import MINILM

DIMENSIONS = 384
_lock = threading.Lock()


@lru_cache(10_000)
def word_vector(phrase: str) -> Floats:
    """Return a phrase's (`DIMENSIONS`,) unit vector."""
    import torch

    with _lock, torch.no_grad(), torch.autocast("cpu", enabled=False):
        tokenizer, model = _model()
        return l2_normalise(model(torch.tensor([tokenizer.encode(phrase).ids])).last_hidden_state[0].mean(0).numpy())


@cache
def _model() -> tuple[Any, Any]:
    from tokenizers import Tokenizer

    from wardsight.runtime.pretrained import language_model

    tokenizer = Tokenizer.from_file(str(MINILM.fetch() / "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer, language_model(MINILM)
