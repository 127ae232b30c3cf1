"""Recognition, false events and tracking of the built-in model on test data, through the installed command."""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import av
import numpy as np
from common import DATA, SYMPTOMS, idf1, read_mot, rows, wardsight
from scipy.stats import chi2

from wardsight.actions.model_folder import BUILTIN, MANIFEST
from wardsight.sources.trackfile import read_tracks

MANIFEST_OF_BUILTIN = json.loads((BUILTIN / MANIFEST).read_text())


def watch(files, out):
    """Each file's events, and the saved tracks of each."""
    events = defaultdict(list)
    for event in wardsight("watch", *files, "--out", out, "--save-tracks", "--no-sound"):
        events[event["source"]].append(event)
    return events, {file: Path(out, f"{Path(file).stem}.tracks") for file in files}


def count(events, files, labels):
    """For each file, its events with these labels."""
    return [sum(event["label"] in labels for event in events[file]) for file in files]


def share(name, counts):
    print(f"{name}: {sum(map(bool, counts))} of {len(counts)}")


def rate(events, hours):
    """With the exact 95% Poisson interval."""
    low, high = chi2.ppf(0.025, 2 * events) / 2 if events else 0, chi2.ppf(0.975, 2 * events + 2) / 2
    return f"{events} in {hours:.2f} h: {events / hours:.1f} ({low / hours:.1f} to {high / hours:.1f})"


def biisc_figures(name, test, inputs, events):
    """inputs: what was given to the commands for each row."""
    results = wardsight("classify", *inputs)
    pairs = [(row["label"], result["label"]) for row, result in zip(test, results, strict=True)]
    right = sum(truth == label for truth, label in pairs)
    print(f"\n{name}\nclassify: {right} of {len(test)} right, {right / len(test):.1%}")
    sure, hit = np.array([result["confidence"] for result in results]), np.array([a == b for a, b in pairs])
    bins = np.minimum(sure * 10, 9).astype(int)
    print(f"calibration error, in ten bins: {np.abs(np.bincount(bins, sure - hit)).sum() / len(test):.3f}")
    print("errors:", ", ".join(f"{n} {a} as {b}" for (a, b), n in Counter(pairs).most_common() if a != b))
    ill = [row["label"] in SYMPTOMS for row in test]
    symptoms = count(events, inputs, SYMPTOMS)
    share("cough and sneeze clips with such an event", [n for n, is_ill in zip(symptoms, ill, strict=True) if is_ill])
    share("  with more than one", [n > 1 for n, is_ill in zip(symptoms, ill, strict=True) if is_ill])
    share("other clips with one", [n for n, is_ill in zip(symptoms, ill, strict=True) if not is_ill])
    share("clips with a fall", count(events, inputs, ["fall"]))


def fall_figures(events, biisc, scenes, out):
    """Falls out of bed, and false falls and symptoms in footage that holds none. Adds to `events`."""
    beds, everyday = rows("rooms", "test"), [row["file"] for row in rows("everyday", "test")]
    events.update(watch([row["file"] for row in beds], out / "beds")[0] | watch(everyday, out / "everyday")[0])
    for label, title in (("fall", "falls out of bed found"), ("other", "other clips in bed called a fall")):
        share(title, count(events, [row["file"] for row in beds if row["label"] == label], ["fall"]))
    print("coughs and sneezes in everyday, by sight alone:", sum(count(events, everyday, SYMPTOMS)))
    quiet = {"everyday": everyday, "scenes": scenes, "BIISC": biisc}
    for name, files in quiet.items():
        flagged = [Path(file).name for file, found in zip(files, count(events, files, ["fall"]), strict=True) if found]
        print(f"false falls in {name}: {sum(count(events, files, ['fall']))}", *flagged)
    files = [file for each in quiet.values() for file in each]
    print(
        "false falls an hour of video:", rate(sum(count(events, files, ["fall"])), sum(map(seconds_in, files)) / 3600)
    )


def seconds_in(file):
    with av.open(file) as video:
        return video.duration / av.time_base


def main(out):
    """out: gets the events and tracks."""
    biisc, urfall, hmdb = (rows(folder, "test") for folder in ("biisc", "urfall", "hmdb"))
    scenes = [str(path) for path in sorted((DATA / "scenes").glob("*.mp4"))]
    clips = [row["file"] for row in biisc]
    events, tracks = watch([*clips, *(row["file"] for row in urfall + hmdb), *scenes], out)

    biisc_figures("BIISC test, video", biisc, clips, events)
    saved = [str(tracks[clip]) for clip in clips]
    biisc_figures("BIISC test, saved tracks", biisc, saved, watch(saved, Path(out, "again"))[0])

    wild = [row["file"] for row in urfall + hmdb] + scenes
    print(f"\ncough and sneeze events in scenes, UR Fall and HMDB51: {sum(count(events, wild, SYMPTOMS))}")
    found = [
        any(
            event["label"] == "fall"
            and event["start"] >= float(row["start"]) - 1
            and event["end"] <= float(row["end"]) + 1
            for event in events[row["file"]]
        )
        for row in urfall
        if row["label"] == "fall"
    ]
    share("UR Fall falls found, start and end within 1 s of the span", found)
    daily, falls = (
        [r["file"] for r in urfall if r["label"] == "other"],
        [r["file"] for r in hmdb if "fall" in r["label"]],
    )
    ordinary = [row["file"] for row in hmdb if row["file"] not in falls]
    share("  at any time", count(events, [row["file"] for row in urfall if row["label"] == "fall"], ["fall"]))
    share("UR Fall daily activities called a fall", count(events, daily, ["fall"]))
    share("HMDB51 falls found", count(events, falls, ["fall"]))
    share("other HMDB51 clips called a fall", count(events, ordinary, ["fall"]))

    fall_figures(events, clips, scenes, Path(out, "rooms"))

    street = [read_mot(path) for path in (DATA / "scenes/tud-stadtmitte.gt.txt", Path(out, "tud-stadtmitte.mot.txt"))]
    print(f"\nIDF1 on tud-stadtmitte: {idf1(*street):.3f}")
    for scene in scenes:
        numbers = {number for people in read_tracks(tracks[scene]) for number in people.ids}
        print(f"person numbers in {Path(scene).name}: {len(numbers)}")

    quiet = scenes + daily + ordinary
    saved = [*(tracks[file] for file in quiet), *Path(out, "rooms/everyday").glob("*.tracks")]
    hours = sum(len(people.ids) for file in saved for people in read_tracks(file)) / 36000
    quiet += [row["file"] for row in rows("everyday", "test")]
    held_out = MANIFEST_OF_BUILTIN["training"]["held_out"]
    print("\n| False events per person-hour | Quiet test footage | Quiet clips, held out | All other clips, held out |")
    for label in [name for name in MANIFEST_OF_BUILTIN["classes"][1:] if name != "fall"]:
        folds = [rate(*held_out[within][label].values()) for within in ("quiet", "otherwise")]
        print(f"| {label} | {rate(sum(count(events, quiet, [label])), hours)} | {' | '.join(folds)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
