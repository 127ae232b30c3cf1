"""The recipe fuses three members. Each is a classifier that gives probabilities for the classes that it has learnt."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from PIL import Image

from wardsight.actions.features import word_vectors
from wardsight.actions.features.relations import graph_of
from wardsight.actions.features.scene_graph import SceneGraph
from wardsight.actions.model import Linear
from wardsight.actions.networks.backbones import PooledFeatures, backbone
from wardsight.actions.networks.gat import GraphNetwork, Graphs, as_graph
from wardsight.actions.networks.trained import TrainedNetwork, stored_tensors
from wardsight.core.arrays import Floats, Pixels, Tensors, add_prefix, strip_prefix
from wardsight.perception.picture import Picture, Reader
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Torch
from wardsight.runtime.weights import BACKBONES

SIDE = 224
_SHAPE = (1, SIDE, SIDE, 3)


def resize_square(pixels: Pixels) -> Floats:
    """Stretch a picture to the (`SIDE`, `SIDE`, 3) input of a backbone."""
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BICUBIC), np.float32)


@dataclass(frozen=True)
class BackboneEncoder:
    """The encoder gives a backbone's features of a picture. `tuned` holds its tensors, or none if it is frozen."""

    network: Network
    tuned: Tensors

    @staticmethod
    def of(name: str, tuned: Tensors) -> BackboneEncoder:
        """Return the encoder for a timm backbone, with its tuned tensors or as it was pretrained."""
        if not tuned:
            return BackboneEncoder(_frozen(name), {})
        return BackboneEncoder(
            TrainedNetwork(name, "pooled", lambda: PooledFeatures(backbone(name)), _SHAPE, tuned, exact=False).network,
            tuned,
        )

    def __call__(self, picture: Picture) -> Floats:
        """Return the features of the whole picture, and then of its largest person's mirrored upper body."""
        people = [each.box for each in graph_of(picture).objects if each.box and each.name.endswith("person")]
        box = max(people, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]), default=(0, 0, 1, 1))
        close = Reader(f"{self.network.name}-{hash(box):x}", lambda pixels: self._read(_upper_body(pixels, box)))
        return np.concatenate([picture.read_by(Reader(self.network.name, self._read)), picture.read_by(close)])

    def _read(self, pixels: Pixels) -> Floats:
        return self.network(resize_square(pixels)[None])[0][0]


def _upper_body(pixels: Pixels, box: tuple[float, float, float, float]) -> Pixels:
    height, width = pixels.shape[:2]
    x1, y1, x2, y2 = np.clip(box, 0, 1) * [width, height, width, height]
    side = max(int(0.9 * min(1.05 * max(x2 - x1, 0.6 * (y2 - y1)), height, width)), 1)
    left = int(np.clip((x1 + x2 - side) / 2, 0, width - side))
    top = int(min(y1, height - side))
    return pixels[top : top + side, left : left + side][:, ::-1].copy()


@cache
def _frozen(name: str) -> Network:
    origin = Torch(lambda: PooledFeatures(backbone(name, pretrained=True)), _SHAPE, _SHAPE, "float32")
    return Network(f"{BACKBONES[name].tag}-pooled-1", origin)


@dataclass(frozen=True)
class PixelMember:
    """This member is a logistic head on a backbone's features."""

    encoder: BackboneEncoder
    head: Linear

    def __call__(self, picture: Picture) -> Floats:
        return np.exp(self.head(self.encoder(picture)))

    def tensors(self) -> Tensors:
        """Return the head's tensors, and the backbone's if it was tuned."""
        return self.head.tensors("head") | add_prefix("tuned", self.encoder.tuned)

    @staticmethod
    def load(name: str, classes: int, tensors: Tensors) -> PixelMember:
        """Rebuild the member on the timm backbone `name` from its tensors."""
        return PixelMember(
            BackboneEncoder.of(name, strip_prefix(tensors, "tuned")), Linear.stored(tensors, "head", -1, classes)
        )


@dataclass(frozen=True)
class GraphMember:
    """This member is a graph attention network on the picture's scene graph."""

    network: GraphNetwork

    def __call__(self, picture: Picture) -> Floats:
        return self.judge([graph_data(graph_of(picture))])[0]

    @torch.no_grad()
    def judge(self, graphs: list[Graphs]) -> Floats:
        """Return (graphs, classes) probabilities."""
        return self.network(Graphs.joined(graphs)).softmax(1).numpy()

    def tensors(self) -> Tensors:
        """Return the network's tensors, as they are stored."""
        return stored_tensors(self.network)

    @staticmethod
    def load(classes: int, tensors: Tensors) -> GraphMember:
        """Rebuild the member. Raises `ValueError` if the tensors do not fit."""
        network = GraphNetwork(word_vectors.DIMENSIONS, classes)
        try:
            network.load_state_dict({name: torch.tensor(values) for name, values in tensors.items()})
        except RuntimeError as error:
            raise ValueError from error
        return GraphMember(network.eval())


def graph_data(graph: SceneGraph) -> Graphs:
    """Turn a scene graph into the network's input, with word vectors for its objects and relations."""
    edges = [(each.subject, each.predicate, each.object) for each in graph.relations]
    return as_graph([thing.name for thing in graph.objects], edges, word_vectors.word_vector)
