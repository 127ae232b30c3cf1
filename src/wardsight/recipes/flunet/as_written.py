"""Flu-Net as written reads a whole clip: its one motion image, and 64 of its frame differences, drawn at random."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import numpy as np

from wardsight.actions.classifiers import Classifier
from wardsight.actions.crop_buffer import CropBuffer, CropEncoder
from wardsight.actions.decisions import Classes
from wardsight.actions.features.motion import CLIP_IMAGE_SIDE, SIDE, clip_motion_image, random_differences
from wardsight.actions.model import Model
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.actions.subjects import Subject, cropper_for, finder_for
from wardsight.actions.whole_clip import WholeClipModel
from wardsight.core.arrays import Floats, Pixels, Tensors, add_prefix
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.window import Sighting, Window, sightings
from wardsight.recipes.flunet.architecture import DROPOUT_2D, DROPOUT_3D, UNITS_2D, UNITS_3D
from wardsight.recipes.flunet.model import Rule, logits_by_rule
from wardsight.runtime.engine import Network

if TYPE_CHECKING:
    from pathlib import Path

    from wardsight.actions.networks.streams import ClipStream

I3D_NAME = "i3d"
IMAGE_SHAPE = (CLIP_IMAGE_SIDE, CLIP_IMAGE_SIDE, 3)


@dataclass(frozen=True)
class ClipArchitecture:
    """The architecture builds the two streams, each of which is a whole backbone and two dense layers.

    backbone: the timm name of the 2-D stream's network. inflated: `I3D_NAME`, or the timm name of a ResNet to inflate.
    frames: how many frame differences are drawn from a clip.
    """

    backbone: str
    inflated: str
    subject: Subject
    frames: int

    def stream(self, is_3d: bool, outputs: int, pretrained: bool = False, weights: Path | None = None) -> ClipStream:
        """Build one stream. `weights` are the user's own for its backbone, and the only ones that I3D can have."""
        from wardsight.actions.networks.backbones import WholeBackbone, backbone, load_weights
        from wardsight.actions.networks.i3d import I3D
        from wardsight.actions.networks.inflated import InflatedResNet
        from wardsight.actions.networks.streams import ClipStream

        if not is_3d:
            flat = WholeBackbone(backbone(self.backbone, pretrained, weights))
            return ClipStream(flat, flat.features, UNITS_2D, DROPOUT_2D, outputs)
        deep = I3D() if self.inflated == I3D_NAME else InflatedResNet(backbone(self.inflated, pretrained, weights))
        if self.inflated == I3D_NAME and weights:
            load_weights(deep, weights)
        return ClipStream(deep, deep.features, UNITS_3D, DROPOUT_3D, outputs)

    def network(self, is_3d: bool, outputs: int, tensors: Tensors) -> TrainedNetwork:
        """Wrap one stream's stored tensors."""
        shape = (1, self.frames, SIDE, SIDE, 3) if is_3d else (1, *IMAGE_SHAPE)
        return TrainedNetwork(
            "flunet", f"{self} {is_3d}", lambda: self.stream(is_3d, outputs), shape, tensors, exact=False
        )

    @property
    def crop_encoder(self) -> CropEncoder:
        """The encoder takes a whole clip as one group, and gives both streams' inputs in a row."""
        cut = _whole_frame if self.subject == "frame" else cropper_for(self.subject, CLIP_IMAGE_SIDE)
        return CropEncoder(f"clip-differences-1-{self.subject}-{self.frames}", cut, self._encode)

    def _encode(self, clips: Sequence[Sequence[Pixels]]) -> Floats:
        return np.array(
            [np.append(clip_motion_image(clip), random_differences(clip, self.frames)) for clip in clips], np.float32
        )


def _whole_frame(frame: Frame, seen: Sighting) -> Pixels:
    """Return the picture at its own size, since the paper takes the differences before it resizes them."""
    return frame.pixels


def stream_input(encoding: Floats, is_3d: bool) -> Floats:
    """Return one stream's part of a clip's encoding: its (frames, side, side, 3) differences, or its motion image."""
    image, differences = np.split(encoding, [np.prod(IMAGE_SHAPE)])
    return differences.reshape(-1, SIDE, SIDE, 3) if is_3d else image.reshape(IMAGE_SHAPE)


class ClipFluNetModel(WholeClipModel):
    """The model runs both streams on a clip, and fuses them.

    streams: the 2-D and then the 3-D one. perceptron, rule: as in `FluNetModel`.
    """

    needs_pixels = True

    def __init__(
        self,
        classes: Classes,
        outputs: int,
        architecture: ClipArchitecture,
        streams: Sequence[TrainedNetwork],
        perceptron: Classifier,
        rule: Rule,
    ) -> None:
        super().__init__(classes, outputs)
        self._architecture = architecture
        self._streams = streams
        self.perceptron = perceptron
        self._rule = rule
        self.finder = finder_for(architecture.subject)
        self.crop_encoder = architecture.crop_encoder

    def clip_logits(self, clip: Window, crops: CropBuffer) -> Floats:
        """Return the logits by the model's rule."""
        [encoding] = crops.of([tuple(tick for tick in crops.ticks if clip.start <= tick < clip.stop)])
        flat, deep = (
            stream(stream_input(encoding, bool(is_3d))[None])[0] for is_3d, stream in enumerate(self._streams)
        )
        return logits_by_rule(flat, deep, self.outputs, self.perceptron, self._rule)

    def parts(self) -> dict[str, Model]:
        """Return a model for each stream, and for each way of fusing them."""
        return {
            rule: ClipFluNetModel(self.classes, self.outputs, self._architecture, self._streams, self.perceptron, rule)
            for rule in get_args(Rule)
        }

    def networks(self) -> tuple[Network, ...]:
        """Return both streams."""
        return tuple(stream.network for stream in self._streams)

    def tensors(self) -> Tensors:
        """Return the streams' and the perceptron's tensors, and the number of outputs."""
        flat, deep = self._streams
        streams = add_prefix("flat", flat.tensors) | add_prefix("deep", deep.tensors)
        return streams | add_prefix("perceptron", self.perceptron.tensors()) | {"outputs": np.array([self.outputs])}

    def pictured(self, steps: Iterable[tuple[Frame, People]], person: int, tick: int, label: int) -> dict[str, Pixels]:
        """Return the motion image of the clip that holds this tick."""
        crops: list[Pixels] = []
        first = None
        for frame, people in steps:
            if seen := sightings(people).get(person):
                first = frame.tick if first is None else first
                if (place := (frame.tick - first) // self.hop - max(tick - first, 0) // self.hop) > 0:
                    break
                if place == 0:
                    crops.append(self._architecture.crop_encoder.cut(frame, seen))
        return {"motion image": clip_motion_image(crops).astype(np.uint8)} if crops else {}
