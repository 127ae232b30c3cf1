"""This benchmark sets the sound detector beside YAMNet on test rows: clean, and through G.711 with a room's echo.

It gives the clips found and flagged, the false alarms an hour, and the cost of listening.
"""

import tempfile
import time
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path

import av
import numpy as np
import openvino as ov
from common import DATA, SYMPTOMS, rows
from scipy.signal import fftconvolve

from wardsight.core.sound import RATE
from wardsight.perception.sound import shipped_detector
from wardsight.training.datasets.sounds import samples_in
from wardsight.training.sounds.acoustics import steady_noise

YAMNET = DATA / "sound/peer/yamnet.tflite"
PATCH = 15_600
FRIGATE_SCORE, FRIGATE_RMS = 0.8, 500 / 32768
ECHOES = [samples_in(path) for path in sorted((DATA / "sound/echoes").glob("*.wav"))]


def through_g711(samples, index):
    """Return a sound after one of the real rooms, at its former peak, and through FFmpeg's mu-law codec at 8 kHz."""
    echoed = fftconvolve(samples, ECHOES[index % len(ECHOES)])[: len(samples) + RATE // 4]
    echoed *= np.abs(samples).max() / (np.abs(echoed).max() + 1e-9)
    frame = av.AudioFrame.from_ndarray(echoed[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = RATE
    with tempfile.TemporaryDirectory() as folder:
        with av.open(path := Path(folder, "g711.wav"), "w") as container:
            stream = container.add_stream("pcm_mulaw", 8000, layout="mono")
            container.mux(stream.encode(frame) + stream.encode(None))
        return samples_in(path)


def scores_of(samples):
    """Return the probability of a cough or sneeze in each bout."""
    return [sum(bout.probabilities.values()) for bout in shipped_detector().hear(samples)]


@cache
def yamnet():
    with zipfile.ZipFile(YAMNET) as file:
        names = file.read("yamnet_label_list.txt").decode().lower().splitlines()
    return ov.compile_model(YAMNET, "CPU", {"INFERENCE_NUM_THREADS": 1}), [names.index(name) for name in SYMPTOMS]


def yamnet_scores(samples):
    """Return YAMNet's scores for patches that overlap by half, and whether Frigate would report each whole patch."""
    network, classes = yamnet()
    padded = np.pad(samples, (0, -len(samples) % PATCH))
    patches = np.lib.stride_tricks.sliding_window_view(padded, PATCH)[:: PATCH // 2]
    scores = np.array([network(patch.copy())[0][0, classes].max() for patch in patches])
    return scores, ((scores > FRIGATE_SCORE) & (np.sqrt((patches**2).mean(axis=1)) >= FRIGATE_RMS))[::2]


def compare(clips, sounds):
    """Print the clips found and flagged, and return YAMNet's threshold with the fewest errors on these very clips."""
    truths = np.array([row["label"] in SYMPTOMS for row in clips])
    ours = np.array([max(scores_of(samples), default=0) for samples in sounds])
    peer = [yamnet_scores(samples) for samples in sounds]
    highest = np.array([scores.max() for scores, _ in peer])
    best = min(np.unique(highest), key=lambda threshold: ((highest >= threshold) != truths).sum())
    methods = {f"wardsight at {threshold}": ours >= threshold for threshold in (0.5, 0.1, 0.8)}
    methods["YAMNet by Frigate's rule"] = np.array([reported.any() for _, reported in peer])
    methods[f"YAMNet at its best threshold, {best:.3f}"] = highest >= best
    for name, flags in methods.items():
        print(f"  {name}: found {flags[truths].sum()} of {truths.sum()}", end="; ")
        print(f"flagged {flags[~truths].sum()} of {(~truths).sum()}")
        wrong = Counter(kind_of(row) for row, error in zip(clips, flags != truths, strict=True) if error)
        print(f"    errors: {dict(wrong)}")
    return best


def kind_of(row):
    return f"{Path(row['file']).parent.name} {row['kind'] or row['label']}"


def false_alarms(name, samples, threshold):
    """Print the false alarms an hour in one long stream. A run of YAMNet's patches counts once."""
    scores, reported = yamnet_scores(samples)
    runs = [np.count_nonzero(np.diff(flags.astype(int), prepend=0) > 0) for flags in (reported, scores >= threshold)]
    counts = [sum(score >= 0.5 for score in scores_of(samples)), *runs]
    hours = len(samples) / RATE / 3600
    ours, frigate, best = (f"{count / hours:.1f} ({count})" for count in counts)
    print(f"  an hour in {60 * hours:.0f} minutes of {name}: wardsight {ours}, Frigate's rule {frigate}, best {best}")


def has_sound(path):
    with av.open(path) as container:
        return bool(container.streams.audio)


def cost(samples):
    """Return the share of one core that the whole process takes to listen, in chunks of a quarter of a second."""
    listener, began = shipped_detector().listen(), time.process_time()
    for start in range(0, len(samples), RATE // 4):
        listener.add(samples[start : start + RATE // 4])
    return (time.process_time() - began) / (len(samples) / RATE)


def main():
    clips = list({row["file"]: row for row in rows("sound", "test")}.values())
    sounds = [samples_in(Path(row["file"])) for row in clips]
    others = [(row["kind"], samples) for row, samples in zip(clips, sounds, strict=True) if row["label"] == "other"]
    rng = np.random.default_rng(0)
    streams = {
        "read speech": [samples for kind, samples in others if kind == "read speech"],
        "the other clips": [samples for kind, samples in others if kind != "read speech"],
        "everyday video": [samples_in(Path(row["file"])) for row in rows("everyday", "test") if has_sound(row["file"])],
        "made-up quiet": [steady_noise(rng, 30 * RATE) * 10 ** rng.uniform(-4, -2) for _ in range(20)],
    }
    for condition, change in {"Clean": lambda samples, _: samples, "G.711 with echo": through_g711}.items():
        print(condition)
        threshold = compare(clips, [change(samples, index) for index, samples in enumerate(sounds)])
        for name, parts in streams.items():
            false_alarms(name, np.concatenate([change(part, index) for index, part in enumerate(parts)]), threshold)
    print(f"Cost: {cost(np.concatenate(streams['read speech'])):.2%} of a core")


if __name__ == "__main__":
    main()
