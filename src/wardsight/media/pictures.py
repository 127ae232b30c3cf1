"""Reading a still picture."""

import numpy as np
from PIL import Image, ImageOps

from wardsight.errors import InputError
from wardsight.media.frame import MAX_PIXELS, Frame, analysis_size
from wardsight.media.opening import check_file
from wardsight.media.sources import Source


def read_picture(source: Source) -> Frame:
    try:
        with Image.open(check_file(source)) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(stored).convert("RGBA").convert("RGB")
    except Image.DecompressionBombError:
        raise InputError(f"{source.name}: over the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, SyntaxError, ValueError):
        raise InputError(f"{source.name}: not a picture, or damaged") from None
    return Frame(np.array(picture.resize(analysis_size(*picture.size))), tick=0, number=1, size=picture.size)
