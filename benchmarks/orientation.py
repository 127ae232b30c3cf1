"""This benchmark counts upright pictures that are given a rotation, and turned pictures that are named rightly.

It reads test rows and stills, none of which trained the head or chose its thresholds.
"""

from collections import Counter

import av
import numpy as np
from common import DATA, rows
from PIL import Image

from wardsight.perception.orientation import likely_rotation

RANDOM = np.random.default_rng(0)


def last_frames(folder, prefix=""):
    """Yield the last frame of each test clip whose path in the folder has this prefix."""
    for row in rows(folder, "test"):
        if row["file"].startswith(str(DATA / folder / prefix)):
            with av.open(row["file"]) as container:
                *_, last = container.decode(video=0)
            yield last.to_ndarray(format="rgb24")


def conditions(pixels):
    """Return the picture as it is, grey and noisy, and dim."""
    grey = pixels.mean(2, keepdims=True) + RANDOM.normal(0, 10, (*pixels.shape[:2], 1))
    return [pixels, grey.clip(0, 255).astype(np.uint8).repeat(3, 2), pixels // 4]


def main():
    """Print a row for each group of pictures."""
    sleepers = sorted((DATA / "stills/sleeping").iterdir())
    groups = {
        "Shops and corridors, from high up": last_frames("everyday", "cctv"),
        "Bedrooms, in bed or on the floor": last_frames("rooms"),
        "UR Fall": last_frames("urfall"),
        "Close photographs of sleepers": (np.array(Image.open(path).convert("RGB")) for path in sleepers),
    }
    columns = ["Upright", "Given a rotation", "Turned", "Named rightly", "Named wrongly"]
    print("| Pictures | " + " | ".join(columns) + " |\n" + "|---" * 6 + "|")
    for name, pictures in groups.items():
        counts = Counter()
        for index, pixels in enumerate(pictures):
            answers = [likely_rotation(each) for each in conditions(pixels)]
            counts["Upright"] += len(answers)
            counts["Given a rotation"] += sum(answer is not None for answer in answers)
            quarters = 1 + index % 3
            answer = likely_rotation(np.rot90(pixels, quarters))
            counts["Turned"] += 1
            counts["Named rightly"] += answer == 90 * quarters
            counts["Named wrongly"] += answer not in (90 * quarters, None)
        print(f"| {name} | " + " | ".join(str(counts[column]) for column in columns) + " |", flush=True)


if __name__ == "__main__":
    main()
