"""The pretrained torch networks, wrapped to take bytes and give only what is used. Imported only to convert them."""

from typing import Any

import torch
import transformers

from wardsight.runtime.weights import Weights

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def _normalised(pictures: torch.Tensor) -> torch.Tensor:
    """(n, height, width, 3) bytes to (n, 3, height, width) on ImageNet's scale."""
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    return ((pictures.float() / 255 - mean) / deviation).permute(0, 3, 1, 2)


class PersonDetector(torch.nn.Module):
    """Gives each query's probability of being a person, and its box as centre and size in shares of the picture."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.model: Any = transformers.AutoModelForObjectDetection.from_pretrained(weights.fetch())
        self.person = self.model.config.label2id["person"]

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.model(pixel_values=_normalised(pictures))
        return found.logits.softmax(-1)[0, :, self.person], found.pred_boxes[0]
