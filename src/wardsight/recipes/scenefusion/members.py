"""The recipe fuses three members. Each is a classifier that gives probabilities for the classes that it has learnt."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from PIL import Image

from wardsight.actions.features import word_vectors
from wardsight.actions.features.relations import graph_of
from wardsight.actions.model import Linear
from wardsight.actions.networks.backbones import PooledFeatures, WholeBackbone, backbone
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
    """The encoder gives a backbone's features of a picture.

    tuned: the backbone's tensors, or none if it is frozen.
    as_written: True to give only the last stage's features, of the whole picture.
    """

    network: Network
    tuned: Tensors
    as_written: bool = False

    @staticmethod
    def of(name: str, tuned: Tensors, as_written: bool = False) -> BackboneEncoder:
        """Return the encoder for a timm backbone, with its tuned tensors or as it was pretrained."""
        if not (tuned or as_written):
            return BackboneEncoder(_frozen(name), {})
        architecture, module = ("whole", WholeBackbone) if as_written else ("pooled", PooledFeatures)
        trained = TrainedNetwork(name, architecture, lambda: module(backbone(name)), _SHAPE, tuned, exact=False)
        return BackboneEncoder(trained.network, tuned, as_written)

    def __call__(self, picture: Picture) -> Floats:
        """Return the features of the whole picture, and then of its largest person's mirrored upper body."""
        whole = picture.read_by(Reader(self.network.name, self._read))
        if self.as_written:
            return whole
        people = [each.box for each in graph_of(picture).objects if each.box and each.name.endswith("person")]
        box = max(people, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]), default=(0, 0, 1, 1))
        close = Reader(f"{self.network.name}-{hash(box):x}", lambda pixels: self._read(_upper_body(pixels, box)))
        return np.concatenate([whole, picture.read_by(close)])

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
    """This member is a linear head on a backbone's features."""

    encoder: BackboneEncoder
    head: Linear

    def __call__(self, picture: Picture) -> Floats:
        return np.exp(self.head(self.encoder(picture)))

    def tensors(self) -> Tensors:
        """Return the head's tensors, and the backbone's if it was tuned."""
        return self.head.tensors("head") | add_prefix("tuned", self.encoder.tuned)

    @staticmethod
    def load(name: str, classes: int, tensors: Tensors, as_written: bool) -> PixelMember:
        """Rebuild the member on the timm backbone `name` from its tensors."""
        encoder = BackboneEncoder.of(name, strip_prefix(tensors, "tuned"), as_written)
        return PixelMember(encoder, Linear.stored(tensors, "head", -1, classes))


@dataclass(frozen=True)
class GraphMember:
    """This member is a graph attention network on the picture's scene graph. `as_written` is as in `graph_input`."""

    network: GraphNetwork
    as_written: bool = False

    def __call__(self, picture: Picture) -> Floats:
        return self.judge([graph_input(picture, self.as_written)])[0]

    @torch.no_grad()
    def judge(self, graphs: list[Graphs]) -> Floats:
        """Return (graphs, classes) probabilities."""
        return self.network(Graphs.joined(graphs)).softmax(1).numpy()

    def tensors(self) -> Tensors:
        """Return the network's tensors, as they are stored."""
        return stored_tensors(self.network)

    @staticmethod
    def load(classes: int, tensors: Tensors, as_written: bool = False) -> GraphMember:
        """Rebuild the member. Raises `ValueError` if the tensors do not fit."""
        network = GraphNetwork(word_vectors.DIMENSIONS, classes)
        try:
            network.load_state_dict({name: torch.tensor(values) for name, values in tensors.items()})
        except RuntimeError as error:
            raise ValueError from error
        return GraphMember(network.eval(), as_written)


def graph_input(picture: Picture, as_written: bool = False) -> Graphs:
    """Turn a picture's scene graph into the network's input, with word vectors for its objects and relations.

    as_written: True for a graph that is not capped, and whose edges run only from subject to object.
    """
    graph = graph_of(picture, capped=not as_written)
    edges = [(each.subject, each.predicate, each.object) for each in graph.relations]
    return as_graph([thing.name for thing in graph.objects], edges, word_vectors.word_vector, directed=as_written)
