"""This module wraps the pretrained torch networks to take bytes and give only what is used. It is slow to import."""

from typing import Any

import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from wardsight.core.errors import WardsightError
from wardsight.runtime.weights import TENSORS, Weights

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
enable_progress_bars()  # the line above also hides those of downloads


def _normalised(pictures: torch.Tensor, mean: list[float], deviation: list[float]) -> torch.Tensor:
    """Turn (n, height, width, 3) bytes into (n, 3, height, width) standardised floats."""
    shift, spread = (torch.tensor(values, device=pictures.device) for values in (mean, deviation))
    return ((pictures.float() / 255 - shift) / spread).permute(0, 3, 1, 2)


def _load(architecture: Any, weights: Weights, submodule: str = "") -> Any:
    """Load a `transformers` model, or only its `submodule`, from the file of a part or from the whole file.

    `transformers` fills the tensors that it does not find with random numbers. In what is returned, that is an error.
    """
    file = weights.fetch_files()[TENSORS]
    variant = weights.part.module if weights.part and file.name == weights.part.file else None
    with torch.random.fork_rng(devices=[]):  # so that a seeded run is the same with either file
        model, report = architecture.from_pretrained(file.parent, variant=variant, output_loading_info=True)
    if absent := sorted(name for name in report["missing_keys"] if name.startswith(submodule)):
        raise WardsightError(f"{weights.name}: transformers {transformers.__version__} finds no {absent[0]} in {file}")
    return model.get_submodule(submodule)


class Detector(torch.nn.Module):
    """This module is DETR, which answers a fixed number of queries about each picture."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.model: Any = transformers.AutoModelForObjectDetection.from_pretrained(weights.fetch())
        self.person = self.model.config.label2id["person"]

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Return each query's probability of being a person, its box, and its probability of being each class.

        A box is its centre and size, in shares of the picture.
        """
        found = self.model(pixel_values=_normalised(pictures, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD))
        kinds = found.logits.softmax(-1)[..., :-1]
        return kinds[..., self.person], found.pred_boxes, kinds


class _AttentionOverOne(torch.nn.Module):
    """Attention over a single token gives that token's value. OpenVINO misreads the shapes of the general form."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.value, self.out = attention.v_proj, attention.out_proj

    def forward(self, tokens: torch.Tensor, **_: object) -> tuple[torch.Tensor, None]:
        return self.out(self.value(tokens)), None


class FrameEncoder(torch.nn.Module):
    """This module is X-CLIP's vision tower, which takes each picture as a video of its own."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.model: Any = _load(transformers.XCLIPModel, weights, "vision_model")
        layers: Any = self.model.encoder.layers
        for layer in layers:
            layer.num_frames, layer.message_attn = 1, _AttentionOverOne(layer.message_attn)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """Return one embedding for each of (n, height, width, 3) pictures."""
        return self.model(pixel_values=_normalised(pictures, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)).pooler_output


class PictureTower(torch.nn.Module):
    """This module is the half of SigLIP that reads pictures."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.model: Any = _load(transformers.SiglipVisionModel, weights)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """Return one embedding for each of (n, height, width, 3) pictures."""
        return self.model(pixel_values=_normalised(pictures, [0.5] * 3, [0.5] * 3)).pooler_output


class TextTower(torch.nn.Module):
    """This module is the half of SigLIP that reads text, without its table of tokens, which is twice its size."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        model: Any = _load(transformers.SiglipTextModel, weights)
        self.places, self.encoder = model.embeddings.position_embedding, model.encoder
        self.norm, self.head = model.final_layer_norm, model.head

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """Return one embedding for each sentence, from its (tokens, dimensions) vectors."""
        return self.head(self.norm(self.encoder(inputs_embeds=tokens + self.places.weight).last_hidden_state[:, -1]))


def language_model(weights: Weights) -> Any:
    """Load a text model of `transformers`, ready for inference."""
    return transformers.AutoModel.from_pretrained(weights.fetch()).eval()
