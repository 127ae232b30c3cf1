"""What a model says of labelled samples, which it reads as `classify` and `watch` would."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from wardsight.arrays import Floats
from wardsight.assess.timed import TimedVideo, timed_video
from wardsight.datasets.footage import footage_of
from wardsight.datasets.samples import Sample
from wardsight.errors import InputError
from wardsight.recognition.model import Model
from wardsight.recognition.reading import Reading, read_footage
from wardsight.runtime.progress import Progress, in_parallel


@dataclass(frozen=True)
class Prediction:
    """split: its name. label: as `classify` gives it. scores: each class's probability.
    parts: the label by each of the model's heads, streams or members.
    skeleton: if the label is wrong, that of the likeliest bout, as in `Event`.
    trained_on: the model has learnt from this very file.
    """

    sample: Sample
    split: str
    label: str
    scores: dict[str, float]
    parts: dict[str, str] = field(default_factory=dict)
    skeleton: Floats | None = field(default=None, repr=False, compare=False)
    trained_on: bool = False

    @property
    def right(self) -> bool:
        return self.label == self.sample.label

    @property
    def confidence(self) -> float:
        return self.scores[self.label]


@dataclass
class Predictions:
    """videos: for scoring events, if any row is timed. errors: a line for each unreadable file.
    seconds, facts: of the fit behind each split, if there was one.
    """

    rows: list[Prediction] = field(default_factory=list)
    videos: list[TimedVideo] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    facts: list[dict[str, float]] = field(default_factory=list)

    def extend(self, other: "Predictions") -> None:
        self.rows += other.rows
        self.seconds += other.seconds
        self.facts += other.facts
        self.videos += other.videos
        self.errors += [error for error in other.errors if error not in self.errors]


def predict(
    model: Model, test: Sequence[Sample], everything: Sequence[Sample], split: str, progress: Progress
) -> Predictions:
    """everything: the whole data set, which tells whether a video also has rows that are not being tested."""
    by_file, tested = defaultdict(list), set(test)
    for sample in test:
        by_file[sample.recording].append(sample)
    shared = {sample.recording for sample in everything if sample not in tested}
    timed, parts = any(sample.span for sample in test), model.parts()

    def read(rows: list[Sample]) -> Predictions:
        try:
            [footage] = footage_of(rows[0].file, rows[0].digest, model.finder)
            reading = read_footage(model, footage)
            by_part = {name: read_footage(part, footage) for name, part in parts.items()}
        except InputError as error:
            return Predictions(errors=[str(error)])
        videos = [timed_video(reading, rows, footage.ticks, whole=rows[0].recording not in shared)] if timed else []
        return Predictions([_prediction(sample, split, reading, by_part) for sample in rows], videos)

    predictions = Predictions()
    for part in in_parallel(read, list(by_file.values()), "Classifying the test clips", progress):
        predictions.extend(part)
    return predictions


def _prediction(sample: Sample, split: str, reading: Reading, by_part: dict[str, Reading]) -> Prediction:
    classes, probabilities = reading.classes, reading.probabilities(sample.span)
    label = classes.label(probabilities)
    likeliest = reading.likeliest(sample.span)
    return Prediction(
        sample,
        split,
        label,
        dict(zip(classes.names, probabilities.tolist(), strict=True)),
        {name: classes.label(part.probabilities(sample.span)) for name, part in by_part.items()},
        likeliest.skeleton if likeliest and label != sample.label else None,
    )
