"""Still pictures are read with Pillow."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps

from wardsight.core.errors import InputError
from wardsight.core.frame import MAX_PIXELS, Frame, analysis_size
from wardsight.sources.corrections import Corrections
from wardsight.sources.masking import Masker
from wardsight.sources.opening import check_file
from wardsight.sources.source import HEIF_SUFFIXES, Source


def read_picture(source: Source) -> Frame:
    """Read a picture file as one upright frame, with the source's corrections applied."""
    try:
        with Image.open(check_file(source)) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return frame_of(stored, source.corrections)
    except Image.DecompressionBombError:
        raise InputError(f"{source.name}: over the limit of {MAX_PIXELS:,} pixels") from None
    except OSError, SyntaxError, ValueError:
        cause = "HEIC is not read; save it as JPEG" if source.suffix in HEIF_SUFFIXES else "not a picture, or damaged"
        raise InputError(f"{source.name}: {cause}") from None


def frame_of(image: Image.Image, corrections: Corrections | None = None) -> Frame:
    """Return a Pillow image of any mode as one upright frame, with any corrections applied."""
    corrections = corrections or Corrections()
    picture = _at_8_bits(ImageOps.exif_transpose(image)).convert("RGBA").convert("RGB")
    picture = picture.rotate(-(corrections.rotate or 0), expand=True)
    size = corrections.upright_size(*picture.size)
    frame = Frame(np.array(picture.resize(analysis_size(*size))), tick=0, number=1, size=size, keyframe=True)
    return replace(frame, image=Masker(corrections.masks).apply(frame).pixels)


def _at_8_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey pictures, which Pillow would clip to white. It scales deep colour itself."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    levels = np.nan_to_num(np.asarray(image, np.float32))
    if image.mode.startswith("I;16"):
        white: float = 2**16 - 1
    else:  # floats and 32-bit integers have no fixed range
        white = next(white for white in (1, 2**8 - 1, 2**16 - 1, float(levels.max())) if levels.max() <= white)
    return Image.fromarray((levels.clip(0) * (255 / white)).round().astype(np.uint8))
