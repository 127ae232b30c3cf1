"""This benchmark counts false contaminating activities, and true activities found, with and without neutral phrases.

It judges single pictures of training rows, at the confidence that the built-in vocabulary asks for. The settings were
chosen on other frames of the same clips, and on the first 20 stills of each class, which are left out here.
"""

from functools import cache

import av
import numpy as np
from common import DATA, rows
from PIL import Image

from wardsight.actions.activity import ActivityClassifier, ActivitySettings
from wardsight.actions.decisions import Classes
from wardsight.actions.zero_shot import ZeroShotClassifier
from wardsight.core import boxes
from wardsight.perception.detector import detect
from wardsight.perception.siglip import embed_picture
from wardsight.room.vocabulary import read_vocabulary

VOCABULARY = read_vocabulary()


def frames(folder, shares, step=1, **wanted):
    """Yield the frames at these shares of the length of every `step`th training clip with one of the wanted values."""
    chosen = [row for row in rows(folder, "train") if all(row[name] in values for name, values in wanted.items())]
    for row in chosen[::step]:
        with av.open(row["file"]) as container:
            decoded = list(container.decode(video=0))
        yield from (decoded[int(share * len(decoded))].to_ndarray(format="rgb24") for share in shares)


def stills(name):
    """Yield 30 pictures of a class that took no part in choosing the settings."""
    for path in sorted((DATA / "stills" / name).iterdir())[20:50]:
        yield np.array(Image.open(path).convert("RGB"))


def embed_people(pictures):
    """Return the embedding of the largest person's crop, for each picture in which somebody is found."""
    embeddings = []
    for pixels in pictures:
        if len(found := detect(pixels, 0.7).xyxy):
            box = boxes.grown(max(found, key=boxes.area), ActivitySettings().crop_margin)
            embeddings.append(embed_picture(pixels[boxes.crop_slices(box)]))
    return embeddings


@cache
def classifiers(labels):
    """Return the plain zero-shot classifier of these labels, and the one with neutral phrases."""
    return ZeroShotClassifier.of(Classes(["other", *labels])), ActivityClassifier(labels)


def answers(embeddings, labels):
    """Return the confident labels of each of the two classifiers."""
    plain, with_neutral = classifiers(tuple(dict.fromkeys(labels)))
    probabilities = np.exp(plain(np.array(embeddings)))[:, 1:]
    activities = filter(None, map(with_neutral.classify_embedding, embeddings))
    return (
        [labels[row.argmax()] for row in probabilities if row.max() >= VOCABULARY.confidence],
        [activity.label for activity in activities if activity.confidence >= VOCABULARY.confidence],
    )


def false_activities():
    """Print how many people who do nothing of the kind are given a contaminating activity."""
    groups = {
        "Standing by a bed or sitting on it": frames("rooms", (0, 0.1, 0.2), kind=["getting into bed"]),
        "On the floor by a bed": frames("rooms", [0.9], kind=["out of bed"]),
        "UR Fall, before anyone lies down": frames("urfall", [0.15]),
        "Coffee room": frames("rooms", [0.15], 2, room=["coffee"]),
        "Laboratory": frames("rooms", [0.4], kind=["walking", "standing", "sitting", "picking up", "jumping"]),
        "BIISC": frames("biisc", [0.1], 25),
        "Talking or signing": frames("everyday", [0.3], 5, kind=["conversation", "signing", "giving a talk"]),
    }
    print("| Given a contaminating activity | People | Labels alone | With neutral phrases |\n|---|---|---|---|")
    for name, pictures in groups.items():
        people = embed_people(pictures)
        before, after = (sum(map(VOCABULARY.soils, found)) for found in answers(people, [*VOCABULARY.activities]))
        print(f"| {name} | {len(people)} | {before} | {after} |", flush=True)


def true_activities():
    """Print how often an activity is found, with its label added to the built-in ones."""
    groups = {
        "lying in a hospital bed": frames("rooms", [0.1, 0.7], kind=["turning in bed"]),
        "eating a meal": stills("eating"),
        "working at a computer": stills("using_laptop"),
        "drinking": stills("drinking"),
        "sleeping": stills("sleeping"),
        "talking on the phone": stills("calling"),
        "riding a bicycle": stills("cycling"),
        "brushing their teeth": frames("everyday", [0.4], 2, kind=["brushing teeth"]),
    }
    print("\n| Found | People | Labels alone | With neutral phrases |\n|---|---|---|---|")
    for label, pictures in groups.items():
        people = embed_people(pictures)
        before, after = (found.count(label) for found in answers(people, [*VOCABULARY.activities, label]))
        print(f"| {label} | {len(people)} | {before} | {after} |", flush=True)


if __name__ == "__main__":
    false_activities()
    true_activities()
