"""X-CLIP's picture encoder turns square RGB pictures into embeddings."""

from functools import partial
from pathlib import Path

from wardsight.runtime.architectures.xclip import frame_encoder
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Built
from wardsight.runtime.weights import XCLIP

SIDE = 224
"""The width and height of its input, in pixels."""
DIMENSIONS = 768
"""The length of an embedding."""

RANGES_FILE = Path(__file__).parents[1] / "builtin" / "xclip_ranges.safetensors"
"""`scripts/calibrate_int8.py` writes this."""

NETWORK = Network(f"{XCLIP.tag}-1", Built(partial(frame_encoder, XCLIP)), ranges=RANGES_FILE)
