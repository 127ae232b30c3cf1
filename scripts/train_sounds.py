"""This script trains the sound detector from training rows, and prints how it does on those that it holds out.

Run it as `WARDSIGHT_DATA=FOLDER python scripts/train_sounds.py`. It needs no GPU. `builtin/SOUNDS.md` has the method.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from rich.progress import track
from safetensors.numpy import save_file
from sounds import bursts, calibration, fitting
from sounds.clips import Clip
from sounds.reading import SOURCES, training_clips
from sounds.yamnet import Yamnet

from wardsight.core.labels import SYMPTOMS
from wardsight.perception.sound.detector import VERSION, WEIGHTS_FILE, SoundDetector
from wardsight.training.sounds.acoustics import elsewhere
from wardsight.training.sounds.background import BACKGROUND_FILE, Background
from wardsight.training.sounds.examples import features_of

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data")).resolve()
STEPS = 2400
NOT_BACKGROUND = ("esc10", "snoring")
"""These hold crying, barking and snoring, which a site may want to teach."""


def background_of(clips: list[Clip], detector: SoundDetector) -> Background:
    """Fit the everyday sounds against which a site's own are learnt. Half are heard as if elsewhere."""
    rng = np.random.default_rng(0)
    everyday = [clip.samples for clip in clips if clip.source not in NOT_BACKGROUND][::3]
    heard = (elsewhere(samples, rng) if index % 2 else samples for index, samples in enumerate(everyday))
    return Background.fit(np.vstack([features_of(samples, detector.encoder) for samples in heard]))


def save(detector: SoundDetector, clips: list[Clip], folder: Path) -> None:
    """Write the detector and its background."""
    folder.mkdir(parents=True, exist_ok=True)
    save_file(detector.tensors(), folder / WEIGHTS_FILE.name)
    save_file(vars(background_of(clips, detector)), folder / BACKGROUND_FILE.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES, help="the folders to learn from")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE.parent, help="the folder to write the weights to")
    parser.add_argument("--steps", type=int, default=STEPS, help="of training")
    options = parser.parse_args()

    clips = training_clips(DATA, options.sources)
    learnt = [clip for clip in clips if not clip.held_out]
    yamnet = Yamnet(DATA / "sound/peer/yamnet.tflite")
    marked = [bursts.mark(clip, yamnet.opinion(clip.samples)) for clip in track(learnt, "Asking YAMNet")]
    *_, student = track(fitting.fit(marked, options.steps), "Training", options.steps)
    detector = SoundDetector.stored(SYMPTOMS, student.tensors() | {"version": np.array([VERSION])})

    held_out = {clip: calibration.log_odds(clip, detector) for clip in clips if clip.held_out}
    fitted = calibration.fit(held_out)
    calibration.report(held_out, fitted)
    save(fitted.applied_to(detector), learnt, options.out)


if __name__ == "__main__":
    main()
