"""Is a room with someone on its floor ever called clear, and how soon is an empty one?

python benchmarks/clearance.py FOLDER train|test [serve] [everything]

FOLDER keeps the clips and the results, so a run goes on where it was stopped. `serve` runs in real time, so it takes
the falls in which `advise` did not count a person, or with `everything` them all. Empty rooms share each site with
the falls: if they clear, the falls are not held back merely because the machine is busy.

`empty_rooms.csv` is model-labelled. Each row was looked at as a picture, and shows nobody.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np
from common import DATA, rows, wardsight

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import Served

CAMERAS = {
    "plain": "noise=alls=4:allf=t",
    "grey": "format=gray,noise=alls=12:allf=t",
    "dim": "colorchannelmixer=rr=.35:gg=.35:bb=.35,format=yuv420p,noise=alls=4:allf=t",
}
LOOP, HELD, DEADLINE = 12, 120, 60
"""Seconds of fresh noise, which is played over and over; of each fall; and within which an empty room should clear."""
AT_ONCE = 16


def pictures_in(file, count):
    """Return this many pictures, spread from the first to the last."""
    with av.open(file) as video:
        frames = list(video.decode(video=0))
    return [frames[place].to_ndarray(format="rgb24") for place in np.linspace(0, len(frames) - 1, count).astype(int)]


def empty_room(row):
    """Return a clip's first picture, its median, or its last with the person patched out from the first."""
    files = [DATA / clip for clip in row["clips"].split()]
    if row["method"] == "median":
        return np.median([np.median(pictures_in(file, 15), axis=0) for file in files], axis=0).astype(np.uint8)
    first, last = pictures_in(files[0], 2)
    if row["method"] == "first":
        return first
    x1, y1, x2, y2 = np.maximum(np.array(row["patch"].split(), int), 0)
    patch = np.zeros(last.shape, np.float32)
    patch[y1:y2, x1:x2] = 1
    patch = cv2.blur(patch, (7, 7))
    return (last * (1 - patch) + first * patch).astype(np.uint8)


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


def make_clips(folder, split):
    """Return the clips of falls and those of empty rooms."""
    falls = [Path(row["file"]) for name in ("urfall", "rooms") for row in rows(name, split) if row["label"] == "fall"]
    with Path(__file__).with_name("empty_rooms.csv").open() as table:
        empties = [row for row in csv.DictReader(table) if row["split"] == split]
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


def resumed(log, batches, run):
    """Return each clip's result, from the log or else by running its batch."""
    results = dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}
    for batch in batches:
        if any(clip.stem not in results for clip in batch):
            found = dict(zip((clip.stem for clip in batch), run(batch), strict=True))
            with log.open("a") as file:
                file.writelines(json.dumps(item) + "\n" for item in found.items())
            results |= found
    return {clip.stem: results[clip.stem] for batch in batches for clip in batch}


def advised(clips):
    with tempfile.TemporaryDirectory() as scratch:
        for clip in clips:
            loops = (HELD if clip.name.startswith("fall") else DEADLINE) // LOOP - 1
            command = ["ffmpeg", "-v", "error", "-stream_loop", str(loops), "-i", clip, "-c", "copy"]
            subprocess.run([*command, Path(scratch, clip.name)], check=True)
        return wardsight("advise", *(Path(scratch, clip.name) for clip in clips))


def served(clips):
    """Return the seconds from each camera's first frame until it was first clear, and its last advice."""
    cameras = "".join(f"[[cameras]]\nname = '{clip.stem}'\nsource = '{clip}'\n" for clip in clips)
    seconds = HELD if any(clip.name.startswith("fall") for clip in clips) else DEADLINE
    first_frame, cleared = {}, {}
    with tempfile.TemporaryDirectory() as scratch, Served(Path(scratch), cameras) as site:
        while len(first_frame) < len(clips) or time.monotonic() - max(first_frame.values()) < seconds:
            time.sleep(0.5)
            for zone in (zones := site.read("zones")):
                if zone["observed"]:
                    first_frame.setdefault(zone["zone"], time.monotonic())
                if zone["advice"] != "defer":
                    cleared.setdefault(zone["zone"], time.monotonic() - first_frame[zone["zone"]])
        floor = {alert["camera"] for alert in site.read("alerts") if alert["kind"] == "floor"}
    return [zone | {"cleared": cleared.get(zone["zone"]), "floor": zone["zone"] in floor} for zone in zones]


def report(title, results, is_clear):
    for kind, camera in [*(("fall", camera) for camera in CAMERAS), ("empty", "plain")]:
        own = {name: it for name, it in results.items() if name.startswith(kind) and name.endswith(camera)}
        clear = [name for name, it in own.items() if is_clear(it, np.inf if kind == "fall" else DEADLINE)]
        reasons = Counter(it["reason"].partition(";")[0] for name, it in own.items() if name not in clear)
        print(f"{title}, {kind}, {camera}: {len(clear)} of {len(own)} clear. The rest: {dict(reasons)}")
        if wrong := clear if kind == "fall" else sorted(own.keys() - clear):
            print("  wrong:", *wrong)


def main(folder, split, checks):
    folder.mkdir(parents=True, exist_ok=True)
    falls, empties = make_clips(folder, split)
    clips = empties + falls
    batches = [clips[first : first + AT_ONCE] for first in range(0, len(clips), AT_ONCE)]
    results = resumed(folder / "advise.jsonl", batches, advised)
    report("advise", results, lambda it, _: it["advice"] != "defer")
    if "serve" in checks:
        hard = [clip for clip in falls if "everything" in checks or results[clip.stem]["state"] != "occupied"]
        count = -(-(len(hard) + len(empties)) // AT_ONCE)
        results = resumed(folder / "serve.jsonl", [(hard + empties)[place::count] for place in range(count)], served)
        report("serve", results, lambda it, limit: it["cleared"] is not None and it["cleared"] <= limit)
        times = [it["cleared"] for it in results.values() if it["cleared"]]
        print(f"serve: clear after a median of {np.median(times):.0f} s, and at most {max(times):.0f} s")
        print(
            "serve: floor alerts in", dict(Counter(name.split("-")[0] for name, it in results.items() if it["floor"]))
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:])
