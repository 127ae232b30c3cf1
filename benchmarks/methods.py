"""The figures of the papers' methods, through the installed command: `methods.py FOLDER [NAME...]`.

Each result is kept in FOLDER, and is not worked out again. A name runs all the measurements that begin with it.
"""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path

from common import DATA, wardsight

BIISC, WEIZMANN = DATA / "biisc", DATA / "weizmann"
RESTCN = ("evaluate", BIISC, "--recipe", "restcn")

RUNS = {
    **{f"restcn-seed-{seed}": (*RESTCN, "--seed", seed) for seed in range(3)},
    **{f"restcn-plain-{seed}": (*RESTCN, "--seed", seed, "--set", "distillation=false") for seed in range(3)},
    **{
        f"restcn-cohort-{value}": (*RESTCN, "--cohort", f"{column}={value}", "--mix-people", "--set", "steps=1000")
        for column, values in {"gender": "male female", "pose": "walking standing", "view": "left front right"}.items()
        for value in values.split()
    },
    "hybridhr-frames": ("evaluate", None, "--recipe", "hybridhr"),
    "flunet-person": ("evaluate", BIISC, "--recipe", "flunet"),
    "flunet-frame": ("evaluate", BIISC, "--recipe", "flunet", "--set", "subject=frame"),
    **{
        f"{recipe}-{name}": ("evaluate", *arguments, "--recipe", recipe)
        for recipe in ("classic", "hybridhr")
        for name, arguments in {
            "halves": (WEIZMANN, "--protocol", "random", "--test-share", 0.5, "--mix-people"),
            "people": (WEIZMANN, "--protocol", "leave-one-out"),
            "biisc": (BIISC,),
        }.items()
    },
}


def frames_apart(folder):
    """HybridHR-Net's own protocol: every other frame of each clip is trained on, and the rest are tested."""
    folder.mkdir(exist_ok=True)
    lines = ["file,label,subject,split"]
    for row in csv.DictReader((WEIZMANN / "labels.csv").read_text().splitlines()):
        for parity, split in enumerate(("train", "test")):
            name, frames = f"{split}-{Path(row['file']).name}", f"select='eq(mod(n,2),{parity})'"
            options = ["-vf", frames, "-fps_mode", "vfr", "-crf", "12"]
            subprocess.run(
                ["ffmpeg", "-v", "error", "-y", "-i", WEIZMANN / row["file"], *options, folder / name], check=True
            )
            lines.append(f"{name},{row['label']},{row['subject']},{split}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in [run for start in names or [""] for run in RUNS if run.startswith(start)]:
        if not (path := folder / f"{name}.json").exists():
            command, data, *options = RUNS[name]
            data, started = data or frames_apart(folder / "frames"), time.perf_counter()
            records = wardsight(command, data, *options, "--out", folder / name)
            path.write_text(json.dumps([record | {"seconds": time.perf_counter() - started} for record in records]))
        for record in json.loads(path.read_text()):
            parts = ", ".join(f"{part} {figures['accuracy']:.3f}" for part, figures in record["parts"].items())
            print(
                f"{name}: {record['model']} {record['accuracy']:.3f} in {record['seconds']:.0f} s; {parts}", flush=True
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
