"""Train the built-in model from the training rows of BIISC, UR Fall and HMDB51: `make model`."""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data")).resolve()
BUILTIN = Path(__file__).parents[1] / "src/wardsight/builtin/model"


def write_table(path: Path) -> Path:
    """Write one table of the training rows of the three data sets, and return its path."""
    with path.open("w", newline="") as table:
        writer = csv.DictWriter(table, ["file", "label", "subject", "start", "end"], extrasaction="ignore")
        writer.writeheader()
        for folder in ("biisc", "urfall", "hmdb"):
            for row in csv.DictReader((DATA / folder / "labels.csv").read_text().splitlines()):
                if folder == "hmdb":
                    row["label"] = "fall" if row["label"] == "fall_floor" else "other"
                if row["split"] == "train":
                    writer.writerow(row | {"file": DATA / folder / row["file"]})
    return path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table = write_table(Path(scratch, "labels.csv"))
        command = [Path(sys.executable).with_name("wardsight"), "train", table, "--out", BUILTIN, "--replace"]
        settings = ["--steps", "7000", "--set", "general_falls=true", "--set", "verify_symptoms=true"]
        sys.exit(subprocess.call([*command, *settings]))
