"""`classify --labels` on a folder of pictures, beside the transformers pipeline with the same weights and labels.

wardsight's time is the whole command's. The pipeline's leaves out its start-up.
"""

import shutil
import tempfile
import time

import torch
from common import DATA, wardsight
from transformers import pipeline

from wardsight.runtime.engine import precision
from wardsight.runtime.weights import SIGLIP

FOLDERS = sorted(folder for folder in (DATA / "stills").iterdir() if folder.is_dir())
LABELS = [folder.name.replace("_", " ") for folder in FOLDERS]
FILES = [str(file) for folder in FOLDERS for file in sorted(folder.iterdir())[-8:]]


def rate(work, files):
    work(files[:1])
    started = time.perf_counter()
    work(files)
    return len(files) / (time.perf_counter() - started)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copy(file, f"{scratch}/{number}.jpg") for number, file in enumerate(FILES)]
        for count in (3, len(LABELS)):
            own = rate(lambda files, n=count: wardsight("classify", *files, "--labels", ",".join(LABELS[:n])), copies)
            dtype = torch.bfloat16 if precision() == "bf16" else torch.float32
            peer = pipeline("zero-shot-image-classification", SIGLIP.source, revision=SIGLIP.revision, dtype=dtype)

            def run(files, peer=peer, count=count):
                peer(files, candidate_labels=LABELS[:count])

            theirs = rate(run, copies[::10])
            print(f"{count} labels: {own:.1f} pictures a second, the pipeline {theirs:.2f}: {own / theirs:.1f} times")
