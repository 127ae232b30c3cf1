"""Is a room with someone on its floor ever called clear, and how soon is an empty one?

python benchmarks/clearance.py FOLDER train|test [--serve [--everything] [--cameras N]] [--sample N]

FOLDER keeps the clips and each one's result, so a run goes on where it was stopped. Delete its `.jsonl` files to
measure changed code. `serve` runs in real time, so it takes the falls in which `advise` did not count a person, or
with `--everything` them all. Empty rooms share each site with the falls: if they clear, the falls are not held back
merely because the machine is busy.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import COMMAND, rows
from empty_rooms import empty_room, empty_rows, pictures_in

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import Served

CAMERAS = {
    "plain": "noise=alls=4:allf=t",
    "grey": "format=gray,noise=alls=12:allf=t",
    "dim": "colorchannelmixer=rr=.35:gg=.35:bb=.35,format=yuv420p,noise=alls=4:allf=t",
}
LOOP, HELD, DEADLINE = 12, 120, 60
"""Seconds of fresh noise, which is played over and over; of each fall; and within which an empty room should clear."""
ADVISED_AT_ONCE = 16


def film(path, picture, camera):
    """Write a short clip of a picture, unless it is there."""
    if not path.exists():
        pixels = picture()
        source = f"-f rawvideo -pix_fmt rgb24 -s {pixels.shape[1]}x{pixels.shape[0]} -r 10 -i -"
        filters = f"format=yuv420p,loop={10 * LOOP - 1}:1,{CAMERAS[camera]},format=yuv420p"
        command = ["ffmpeg", "-v", "error", "-y", *source.split(), "-vf", filters, "-preset", "ultrafast", "-f", "mp4"]
        subprocess.run([*command, part := path.with_suffix(".part")], input=pixels.tobytes(), check=True)
        part.replace(path)
    return path


def spread(items, count):
    """Return this many items, evenly spaced, or all of them if `count` is None."""
    count = min(count or len(items), len(items))
    return [items[place * len(items) // count] for place in range(count)]


def make_clips(folder, split, sample):
    """Return the clips of falls and those of empty rooms. sample: how many pictures of each kind, or None for all."""
    falls = [Path(row["file"]) for name in ("urfall", "rooms") for row in rows(name, split) if row["label"] == "fall"]
    falls, empties = spread(falls, sample), spread(empty_rows(split), sample)
    jobs = [
        (folder / f"fall-{file.parent.name}-{file.stem}-{camera}.mp4", lambda f=file: pictures_in(f, 2)[1], camera)
        for file in falls
        for camera in CAMERAS
    ] + [
        (
            folder / f"empty-{'-'.join(Path(row['clips']).with_suffix('').parts[-2:])}-plain.mp4",
            lambda r=row: empty_room(r),
            "plain",
        )
        for row in empties
    ]
    with ThreadPoolExecutor(2) as pool:
        clips = list(pool.map(lambda job: film(*job), jobs))
    return clips[: -len(empties)], clips[-len(empties) :]


def resumed(log, clips, run, at_once):
    """Return each clip's result. Those that the log lacks are run, so many at once, and added to it as they come."""
    results = dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}
    missing, before = [clip for clip in clips if clip.stem not in results], processor_seconds()
    batches = -(-len(missing) // at_once)
    for place in range(batches):  # Each batch takes from all over the list, and so mixes falls and empty rooms.
        for name, result in run(missing[place::batches]):
            results[name] = result
            with log.open("a") as file:
                print(json.dumps([name, result]), file=file)
    if missing:
        print(
            f"{log.stem}: ran {len(missing)} clips, at {(processor_seconds() - before) / len(missing):.1f} CPU s each"
        )
    return {clip.stem: results[clip.stem] for clip in clips}


def processor_seconds():
    """Return the CPU time of this process, and of the commands that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime + time.process_time()


def advised(clips):
    """Yield each clip's name and its advice, as soon as that is printed."""
    with tempfile.TemporaryDirectory() as scratch:
        for clip in clips:
            loops = (HELD if clip.name.startswith("fall") else DEADLINE) // LOOP - 1
            command = ["ffmpeg", "-v", "error", "-stream_loop", str(loops), "-i", clip, "-c", "copy"]
            subprocess.run([*command, Path(scratch, clip.name)], check=True)
        command = [COMMAND, "advise", *(Path(scratch, clip.name) for clip in clips), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for advice in map(json.loads, process.stdout):
                if advice["reason"] != "it cannot be read":  # that is no result, and ends the run below
                    yield Path(advice["source"]).stem, advice
        if process.returncode:
            sys.exit(f"advise ended with status {process.returncode}")


def served(clips):
    """Yield each clip's name and its last advice, with the seconds from its first frame until it was first clear."""
    cameras = "".join(f"[[cameras]]\nname = '{clip.stem}'\nsource = '{clip}'\n" for clip in clips)
    seconds = HELD if any(clip.name.startswith("fall") for clip in clips) else DEADLINE
    first_frame, cleared, started = {}, {}, time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, Served(Path(scratch), cameras) as site:
        while len(first_frame) < len(clips) or time.monotonic() - max(first_frame.values()) < seconds:
            if len(first_frame) < len(clips) and time.monotonic() - started > 300:
                sys.exit(f"some cameras gave no picture:\n{site.log}")
            time.sleep(0.5)
            for zone in (zones := site.read("zones")):
                if zone["observed"]:
                    first_frame.setdefault(zone["zone"], time.monotonic())
                if zone["advice"] != "defer":
                    cleared.setdefault(zone["zone"], time.monotonic() - first_frame[zone["zone"]])
        floor = {alert["camera"] for alert in site.read("alerts") if alert["kind"] == "floor"}
    for zone in zones:
        yield zone["zone"], zone | {"cleared": cleared.get(zone["zone"]), "floor": zone["zone"] in floor}


def report(title, results, is_clear):
    for kind, camera in [*(("fall", camera) for camera in CAMERAS), ("empty", "plain")]:
        own = {name: it for name, it in results.items() if name.startswith(kind) and name.endswith(camera)}
        clear = [name for name, it in own.items() if is_clear(it, np.inf if kind == "fall" else DEADLINE)]
        reasons = Counter(it["reason"].partition(";")[0] for name, it in own.items() if name not in clear)
        print(f"{title}, {kind}, {camera}: {len(clear)} of {len(own)} clear. The rest: {dict(reasons)}")
        if wrong := clear if kind == "fall" else sorted(own.keys() - clear):
            print("  wrong:", *wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("split", choices=["train", "test"])
    parser.add_argument("--serve", action="store_true", help="also run the clips through a site")
    parser.add_argument("--everything", action="store_true", help="serve every fall")
    parser.add_argument("--cameras", type=int, default=16, metavar="N", help="how many clips a site plays at once")
    parser.add_argument("--sample", type=int, metavar="N", help="take only so many falls, and as many empty rooms")
    options = parser.parse_args()
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)
    falls, empties = make_clips(folder, options.split, options.sample)
    results = resumed(folder / "advise.jsonl", empties + falls, advised, ADVISED_AT_ONCE)
    report("advise", results, lambda it, _: it["advice"] != "defer")
    if options.serve:
        hard = [clip for clip in falls if options.everything or results[clip.stem]["state"] != "occupied"]
        results = resumed(folder / "serve.jsonl", hard + empties, served, options.cameras)
        report("serve", results, lambda it, limit: it["cleared"] is not None and it["cleared"] <= limit)
        if times := [it["cleared"] for it in results.values() if it["cleared"] is not None]:
            print(f"serve: clear after a median of {np.median(times):.0f} s, and at most {max(times):.0f} s")
        alerted = Counter(name.split("-")[0] for name, it in results.items() if it["floor"])
        print("serve: floor alerts in", dict(alerted))


if __name__ == "__main__":
    main()
