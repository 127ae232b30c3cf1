"""This module loads pretrained networks with `transformers`. It is slow to import."""

from typing import Any

import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars

from wardsight.runtime.weights import Weights

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
enable_progress_bars()  # the line above also hides those of downloads


def language_model(weights: Weights) -> Any:
    """Load a text model of `transformers`, ready for inference."""
    return transformers.AutoModel.from_pretrained(weights.fetch()).eval()
