"""This prints the figures of each rule for a usable picture, on footage made from training clips alone.

Name the rules to measure, or none for all: python benchmarks/quality.py dark blank frozen slow cost
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from common import DATA, rows

from wardsight.core.boxes import iou
from wardsight.core.frame import FPS, Frame
from wardsight.perception.detector import SURE, detect
from wardsight.sources.frame_rate import FrameRateMonitor
from wardsight.sources.quality import ImageQuality, fault_in
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

RNG = np.random.default_rng(0)
POSSIBLE = 0.25
"""This is the score from which something may be a person, and keeps a room from being clear."""


def frames_in(path):
    """Yield a recording's frames, unchecked."""
    return open_recording(Source.at(path)).frames()


def pictures_in(row):
    """Return the RGB pictures of a data set's row."""
    return [frame.pixels for frame in frames_in(row["file"])]


def room_rows():
    """Return the training rows of every room."""
    return rows("urfall", "train") + rows("rooms", "train") + rows("biisc", "train")[::20]


def encode(picture, filters, options, seconds, folder):
    """Return a video of one picture that has passed through FFmpeg's filters and an encoder."""
    height, width = picture.shape[:2]
    size = [round(side * min(640 / width, 1) / 2) * 2 for side in (width, height)]
    cv2.imwrite(str(folder / "still.png"), cv2.resize(picture, size, interpolation=cv2.INTER_AREA)[..., ::-1])
    source = ["-r", FPS, "-i", folder / "still.png", "-vf", f"format=yuv420p,loop=-1:1,{filters}", "-t", seconds]
    command = ["ffmpeg", "-v", "error", "-y", *source, "-threads", 1, *options.split(), folder / "still.mkv"]
    subprocess.run([str(part) for part in command], check=True)
    return folder / "still.mkv"


def noise(strength):
    """Return FFmpeg's filter for sensor noise."""
    return f"noise=alls={strength}:allf=t"


def dark(folder):
    """Print how often the detector still finds someone in dimmed, noisy and compressed pictures, by their fault."""
    scores = {}
    for row in room_rows()[2::5]:
        pictures = pictures_in(row)
        picture = pictures[RNG.choice([len(pictures) // 2, -1])]
        lit = detect(picture)
        if lit.scores.max(initial=0) < SURE:
            continue
        for gain in np.exp(RNG.uniform(np.log(0.03), 0, 6)):
            dimmed = (255 * gain * (picture / 255) ** RNG.choice([1, 1, 1.5, 2.2])).round().astype(np.uint8)
            options = f"-preset veryfast -crf {RNG.choice([23, 28])}"
            *_, frame = frames_in(encode(dimmed, noise(RNG.choice([0, 2, 4, 8, 12])), options, 0.3, folder))
            found = detect(frame.pixels, POSSIBLE)
            same = iou(found.xyxy * picture.shape[1] / frame.shape[1], lit.xyxy[0]) > 0.4
            scores.setdefault(f"Dimmed rooms, {fault_in(frame.pixels) or 'usable'}", []).append(
                found.scores[same].max(initial=0)
            )
    for row in [row for row in rows("everyday", "train") if row["subject"] == "arid"][::4]:
        pictures = pictures_in(row)
        picture = pictures[len(pictures) // 2]
        name = f"ARID's close views at night, {fault_in(picture) or 'usable'}"
        scores.setdefault(name, []).append(detect(picture, POSSIBLE).scores.max(initial=0))
    for name, each in sorted(scores.items()):
        possible, sure = (np.mean(np.array(each) >= least) for least in (POSSIBLE, SURE))
        print(f"{name}: {len(each)} pictures; the person is found in {possible:.0%}, and surely in {sure:.0%}")


def fault_after(pictures, ticks=1):
    """Return the last fault of pictures that are given a little noise, and are so many ticks apart."""
    quality = ImageQuality()
    for index, picture in enumerate(pictures):
        pixels = np.clip(picture + RNG.normal(0, 1.5, picture.shape[:2])[..., None], 0, 255).astype(np.uint8)
        frame = Frame(pixels, index * ticks, index + 1, pixels.shape[1::-1])
        quality.update(frame)
    return quality.update(replace(frame, tick=frame.tick + FPS))  # By then the last picture has been judged.


def walls():
    """Yield patches of BIISC's hall that are bare at first and at last, and which someone crosses in between."""
    for row in [row for row in rows("biisc", "train") if row["pose"] == "walking" and row["view"] != "front"][::4]:
        patch = [cv2.resize(each[70:150, 245:365], None, fx=3, fy=3) for each in pictures_in(row)]
        empty = [cv2.absdiff(each, patch[0]).max() < 40 for each in patch]
        if fault_in(patch[0]) == fault_in(patch[-1]) == "blank" and empty[-1] and not all(empty):
            yield patch


def exposed(pictures):
    """Return the pictures of a camera that keeps the mean brightness steady."""
    return [picture * (pictures[0].mean() / picture.mean()) for picture in pictures]


def aside(pictures):
    """Return pictures in which people keep to the left third of a wider wall."""
    return [np.hstack([picture, pictures[0][:, ::-1], pictures[0]])[::2, ::2] for picture in pictures]


def near(pictures):
    """Return pictures whose width people fill as they pass."""
    return [cv2.resize(picture[:, 120:240], picture.shape[1::-1]) for picture in pictures]


def fogged(picture):
    """Return a picture as a fogged lens shows it."""
    return cv2.resize(cv2.GaussianBlur(cv2.resize(picture, (64, 48)), (0, 0), 3), picture.shape[1::-1]) * 0.4 + 110


def slipping(pictures, cover):
    """The cover slides aside by up to a third of the picture, from an edge or a corner, and back."""
    y, x = np.mgrid[0 : 1 : cover.shape[0] * 1j, 0 : 1 : cover.shape[1] * 1j]
    across = np.cos(angle := RNG.integers(8) * np.pi / 4) * x + np.sin(angle) * y
    shares = np.concatenate([np.zeros(3), np.sin(np.linspace(0, np.pi, 10)) * RNG.uniform(0.1, 0.35), np.zeros(3)])
    pairs = zip(pictures, shares, strict=False)
    return [np.where((across < np.quantile(across, share))[..., None], each, cover) for each, share in pairs]


def blank():
    """Print how bare walls and real rooms are told from lenses that show nothing."""
    crossed = np.array(
        [
            [fault_after(each) is None for each in (patch, exposed(patch), aside(patch), near(patch))]
            for patch in walls()
        ]
    )
    print(f"Crossed walls seen (plain, self-exposing, off centre, near): {crossed.sum(0)} of {len(crossed)}")
    blind = {}
    for row in rows("urfall", "train"):
        pictures = pictures_in(row)
        pictures = pictures[:: max(len(pictures) // 16, 1)]
        cover = np.full(pictures[0].shape, RNG.uniform(70, 220)) * np.linspace(0.9, 1, pictures[0].shape[1])[:, None]
        for name, shown in {
            "Fogged throughout": map(fogged, pictures),
            "Fogging over": [*pictures[:8], *map(fogged, pictures[8:])],
            "Covered, uncovered and covered again": [cover, *pictures, cover],
            "A cover that slips and returns": slipping(pictures, cover),
        }.items():
            shown = list(shown)
            for gain in (1, 0.4):
                fault = fault_after([picture * gain for picture in shown], ticks=2)
                blind.setdefault(f"{name}, at gain {gain},", []).append(fault is not None)
    for name, faults in blind.items():
        print(f"{name} counts as blind: {sum(faults)} of {len(faults)}")
    faults = Counter(fault_in(picture) for row in room_rows() for picture in pictures_in(row)[::20])
    print(f"Pictures of real rooms, one every 2 s, by fault: {dict(faults)}")


CLOCK = r"drawtext=text='%{pts\:gmtime\:1800000000}'"
BOXED = f"{CLOCK}:x=8:y=8:fontsize=18:fontcolor=white:box=1:boxcolor=black"
HAND = "null[room];color=0xC08868:8x10:r=10[hand];[room][hand]overlay=x='W/2+6*sin(4*t)':y='H*0.7+4*cos(4*t)'"
FAST = "-preset veryfast"
FROZEN = {
    "plain": ("null", "-g 20", 30),
    "plain, fixed bit rate": ("null", f"-g 20 -b:v 300k {FAST}", 45),
    "plain, key frames 25 s apart": ("null", f"-g 250 {FAST}", 80),
    "clock": (BOXED, "-g 20", 30),
    "clock, key frames 5 s apart": (BOXED, f"-g 50 -crf 28 {FAST}", 30),
    "large clock": (f"{CLOCK}:x=8:y=8:fontsize=40:fontcolor=white", "-g 50 -crf 30", 40),
    "yellow clock below": (f"{CLOCK}:x=w-tw-8:y=h-30:fontsize=18:fontcolor=yellow", "-g 20 -preset ultrafast", 30),
    "milliseconds": (BOXED.replace(r"gmtime\:1800000000", "hms"), f"-g 20 {FAST}", 30),
    "clock, capped bit rate": (BOXED, f"-g 30 -b:v 150k -maxrate 150k -bufsize 300k {FAST}", 60),
    "clock, H.265": (BOXED, "-c:v libx265 -preset ultrafast -x265-params keyint=30:log-level=0", 30),
    "clock, Motion JPEG": (BOXED, "-c:v mjpeg -q:v 5", 15),
}
LIVE = {
    "noise 2, CRF 30": (noise(2), "-g 20 -crf 30", 30),
    "noise 2, CRF 30, clock": (f"{noise(2)},{BOXED}", f"-g 20 -crf 30 {FAST}", 30),
    "noise 2, CRF 30, clock, dim": (f"lutyuv=y=16+(val-16)*0.35,{noise(2)},{BOXED}", f"-g 20 -crf 30 {FAST}", 30),
    "noise 2, CRF 23, key frames 25 s apart": (noise(2), "-g 250", 55),
    "noise 12, CRF 30": (noise(12), f"-g 250 -crf 30 {FAST}", 15),
    "clock, key frames 30 s apart": (f"{noise(2)},{BOXED}", f"-g 300 -crf 30 {FAST}", 95),
    "key frames 60 s apart": (noise(2), "-g 600 -crf 30 -preset ultrafast", 125),
    "clock, H.265": (f"{noise(2)},{BOXED}", "-c:v libx265 -preset ultrafast -x265-params keyint=30:log-level=0", 30),
    "Motion JPEG": (noise(2), "-c:v mjpeg -q:v 8", 15),
    "MPEG-4": (noise(2), "-c:v mpeg4 -q:v 6", 20),
    "MPEG-4, clock": (f"{noise(2)},{BOXED}", "-c:v mpeg4 -q:v 6", 20),
    "no noise, a small hand": (HAND, f"-g 20 {FAST}", 20),
    "loop, noise 2": (noise(2), "", 10),
    "loop, noise 4, fast encoder": (noise(4), FAST, 10),
    "loop, noise 6, fast encoder": (noise(6), FAST, 10),
}


def first_times(frames):
    """Return the seconds at which frames are first frozen and first shown live, or None for never."""
    quality, frozen, live = ImageQuality(), None, None
    for frame in map(quality.checked, frames):
        if frozen is None and frame.fault == "frozen":
            frozen = frame.tick / FPS
        if live is None and frame.proof_age is not None:
            live = frame.tick / FPS
    return frozen, live


def frozen(folder):
    """Print when still pictures of five rooms are called frozen. The rule was set on other pictures."""
    by_room = {row["room"]: row for row in reversed(rows("rooms", "train"))}
    by_room |= {"biisc": rows("biisc", "train")[-1], "urfall": rows("urfall", "train")[-1]}
    pictures = [pictures_in(row)[0] for row in by_room.values()]
    print(f"Seconds until frozen, and until shown live, in {', '.join(by_room)}:")
    for kind, cases in {"Frozen": FROZEN, "Live": LIVE}.items():
        for name, (filters, options, seconds) in cases.items():
            times = []
            for picture in pictures:
                video, turns = encode(picture, filters, options, seconds, folder), 5 if "loop" in name else 1
                frames = (
                    replace(frame, tick=frame.tick + turn * seconds * FPS)
                    for turn in range(turns)
                    for frame in frames_in(video)
                )
                times.append(first_times(frames))
            frozen_at, live_at = zip(*times, strict=True)
            print(f"  {kind}, {name}: {frozen_at}; {live_at}", flush=True)
    print(f"  field/frozen-with-clock.mp4: {first_times(frames_in(DATA / 'field/frozen-with-clock.mp4'))}")


def slow():
    """Print the share of an hour's frames that are slow, for each way of losing the others."""
    ticks = np.arange(3600 * FPS)
    for name, kept in {
        "2 pictures a second, each up to 0.1 s late": ticks[::5] + RNG.integers(0, 2, len(ticks[::5])),
        "Half dropped at random": ticks[RNG.random(len(ticks)) < 0.5],
        "An outage of a minute every ten": ticks[ticks % 6000 >= 600],
        "1 picture a second": ticks[::10],
        "1 picture every 3 s": ticks[::30],
        "99% dropped at random": ticks[RNG.random(len(ticks)) < 0.01],
        "99% dropped, leaving bursts of 1 s": ticks[ticks % 1000 < 10],
    }.items():
        monitor = FrameRateMonitor()
        print(f"{name}: {np.mean([monitor.update(int(tick)) for tick in kept]):.1%} slow")


def cost():
    """Print the processor time of the checks on real clips, apart from the grey copy that the tracker also reads."""
    seconds, count, faults = 0.0, 0, Counter()
    for row in room_rows()[::3]:
        quality = ImageQuality()
        for frame in frames_in(row["file"]):
            assert frame.grey.size
            started = time.thread_time()
            faults[quality.update(frame)] += 1
            seconds, count = seconds + time.thread_time() - started, count + 1
    print(f"{1000 * seconds / count:.2f} ms a frame, over real clips whose frames have these faults: {dict(faults)}")


def main():
    """Measure the rules that the command line names."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rules = {"dark": lambda: dark(folder), "blank": blank, "frozen": lambda: frozen(folder)}
        rules |= {"slow": slow, "cost": cost}
        for rule in sys.argv[1:] or rules:
            rules[rule]()


if __name__ == "__main__":
    main()
