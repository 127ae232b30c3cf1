"""The figures of the papers' methods, by default and as written: `methods.py FOLDER [NAME...]`.

A measurement is named RECIPE-default-PROTOCOL or RECIPE-written-PROTOCOL. A NAME runs all that begin with it, and may
hold a `*`. Each result is kept in FOLDER with its report, and is not worked out again. A stopped training goes on.
"""

import argparse
import csv
import json
import subprocess
import time
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import mean

import stills
from common import DATA, wardsight

BIISC, WEIZMANN = DATA / "biisc", DATA / "weizmann"
COHORTS = {"gender": ("male", "female"), "pose": ("walking", "standing"), "view": ("left", "front", "right")}


@dataclass(frozen=True)
class Job:
    """This is one run of a measurement. `out` is its folder."""

    recipe: str
    settings: dict
    seed: int
    device: str
    out: Path


def evaluation(data, *options):
    """Return a protocol that the installed command runs."""

    def run(job):
        settings = [part for name, value in job.settings.items() for part in ("--set", f"{name}={value}")]
        common = "--recipe", job.recipe, "--seed", job.seed, "--device", job.device, "--out", job.out
        [record] = wardsight("evaluate", data, *options, *settings, *common)
        return {"accuracy": record["accuracy"], "parts": {n: each["accuracy"] for n, each in record["parts"].items()}}

    return run


def alternate_frames(job):
    """Train on every other frame of each clip, and test on the rest. The default needs clips, and not single images."""
    folder = job.out.with_name("frames")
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
    return evaluation(folder)(job)


def single_images(job):
    import image_split  # it loads torch, which the other protocols leave to the command

    return image_split.measure(WEIZMANN, job.settings, job.device)


def pictures(protocol):
    return lambda job: stills.scene_fusion(protocol, job.settings, job.device, job.out)


def measurements():
    """Yield each measurement's name, protocol, settings and number of seeds."""
    official = evaluation(BIISC)
    halves = evaluation(WEIZMANN, "--protocol", "random", "--test-share", 0.5, "--mix-people")
    people = evaluation(WEIZMANN, "--protocol", "leave-one-out")
    for way, settings in {"default": {}, "written": {"as_written": True}}.items():
        yield f"restcn-{way}-biisc", official, settings, 3
        yield f"restcn-{way}-undistilled", official, settings | {"distillation": False}, 3
        for column, values in COHORTS.items():
            for value in values:
                cohort = evaluation(BIISC, "--cohort", f"{column}={value}", "--mix-people")
                yield f"restcn-{way}-cohort-{value}", cohort, settings or {"steps": 1000}, 1
        for recipe in ("flunet", "hybridhr", "classic"):
            yield f"{recipe}-{way}-biisc", official, settings, 1
        for recipe in ("hybridhr", "classic"):
            yield f"{recipe}-{way}-halves", halves, settings, 1
            yield f"{recipe}-{way}-people", people, settings, 1
        yield f"scenefusion-{way}-folds", pictures(stills.FOLDS), settings, 1
        yield f"scenefusion-{way}-random", pictures(stills.RANDOM_TENTHS), settings, 1
    written = {"as_written": True}
    yield "flunet-default-frame", official, {"subject": "frame"}, 1
    yield "hybridhr-default-frames", alternate_frames, {}, 1
    yield "hybridhr-written-images", single_images, written, 1
    yield "classic-written-unselected", halves, written | {"selector": "none"}, 1


def result_of(protocol, job):
    if not (path := Path(f"{job.out}.json")).exists():
        started = time.perf_counter()
        record = protocol(job) | {"seconds": time.perf_counter() - started}
        path.write_text(json.dumps(record))
    return json.loads(path.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="kept as another result")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--list", action="store_true", help="only name the measurements")
    options = parser.parse_args()
    chosen = [each for each in measurements() if any(fnmatch(each[0], f"{name}*") for name in options.names)]
    if not chosen:
        parser.error("no measurement has such a name; --list names them")
    for name, protocol, settings, seeds in sorted(chosen, key=lambda each: each[0]):
        title = ",".join([name, *sorted(options.set)])
        if options.list:
            print(title)
            continue
        options.folder.mkdir(parents=True, exist_ok=True)
        given = settings | dict(each.split("=", 1) for each in options.set)
        stem = options.folder / title.replace("/", "_")
        results = [
            result_of(protocol, Job(name.split("-")[0], given, seed, options.device, Path(f"{stem}-seed-{seed}")))
            for seed in range(seeds)
        ]
        accuracies = [result["accuracy"] for result in results]
        by_seed = f" (by seed {', '.join(f'{each:.3f}' for each in accuracies)})" * (seeds > 1)
        parts = "".join(f"; {part} {mean(each['parts'][part] for each in results):.3f}" for part in results[0]["parts"])
        seconds = sum(result["seconds"] for result in results)
        print(f"{title}: {mean(accuracies):.3f}{by_seed} in {seconds:.0f} s{parts}", flush=True)


if __name__ == "__main__":
    main()
