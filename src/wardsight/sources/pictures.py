"""Reading a still picture."""

import numpy as np
from PIL import Image, ImageOps

from wardsight.core.errors import InputError
from wardsight.core.frame import MAX_PIXELS, Frame, analysis_size
from wardsight.sources.opening import check_file
from wardsight.sources.source import Source


def read_picture(source: Source) -> Frame:
    try:
        with Image.open(check_file(source)) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return frame_of(stored)
    except Image.DecompressionBombError:
        raise InputError(f"{source.name}: over the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, SyntaxError, ValueError):
        cause = "HEIC is not read; save it as JPEG" if source.suffix == ".heic" else "not a picture, or damaged"
        raise InputError(f"{source.name}: {cause}") from None


def frame_of(image: Image.Image) -> Frame:
    picture = ImageOps.exif_transpose(image).convert("RGBA").convert("RGB")
    return Frame(np.array(picture.resize(analysis_size(*picture.size))), tick=0, number=1, size=picture.size)
