"""X-CLIP's picture encoder turns square RGB pictures into embeddings."""

from functools import partial

from wardsight.runtime.architectures.xclip import frame_encoder
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Built
from wardsight.runtime.weights import XCLIP

SIDE = 224
"""The width and height of its input, in pixels."""
DIMENSIONS = 768
"""The length of an embedding."""

NETWORK = Network(f"{XCLIP.tag}-1", Built(partial(frame_encoder, XCLIP)))
