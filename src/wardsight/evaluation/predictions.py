"""What a model says of labelled samples, which it reads as `classify` and `watch` would."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from wardsight.actions.model import Model
from wardsight.actions.picture_model import PictureModel
from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.evaluation.events import TimedVideo, timed_video
from wardsight.pipeline.classifying import classify_picture
from wardsight.runtime.progress import Progress, in_parallel
from wardsight.training.cached_reading import read_clip_features
from wardsight.training.clip_features import relit_clip_features
from wardsight.training.datasets.samples import Sample, noun_for
from wardsight.training.pictures import picture_of


@dataclass(frozen=True)
class Prediction:
    """split: its name. label: as `classify` gives it. scores: each class's probability.
    parts: the label by each of the model's heads, streams or members. relit: the label at each other gamma.
    features: for a picture, those by which the model tells them apart.
    skeleton: if the label is wrong, that of the likeliest bout, as in `Event`.
    trained_on: the model has learnt from this very file.
    """

    sample: Sample
    split: str
    label: str
    scores: dict[str, float]
    parts: dict[str, str] = field(default_factory=dict)
    relit: dict[float, str] = field(default_factory=dict)
    features: Floats | None = field(default=None, repr=False, compare=False)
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
    model: Model,
    test: Sequence[Sample],
    everything: Sequence[Sample],
    split: str,
    progress: Progress,
    gammas: Sequence[float] = (),
) -> Predictions:
    """everything: the whole data set, which tells whether a video also has rows that are not being tested."""
    by_file, tested = defaultdict(list), set(test)
    for sample in test:
        by_file[sample.recording].append(sample)
    shared = {sample.recording for sample in everything if sample not in tested}
    timed, parts, label_of = any(sample.span for sample in test), model.parts(), model.classes.label

    def prediction(sample: Sample, own: Floats, by_part: list[Floats], relit: list[Floats]) -> Prediction:
        scores = dict(zip(model.classes.names, own.tolist(), strict=True))
        by_name = dict(zip(parts, map(label_of, by_part), strict=True))
        return Prediction(
            sample, split, label_of(own), scores, by_name, dict(zip(gammas, map(label_of, relit), strict=True))
        )

    def of_picture(sample: Sample) -> Prediction:
        picture = picture_of(sample)
        own, *by_part = (classify_picture(picture, each)[0] for each in (model, *parts.values()))
        relit = [classify_picture(picture_of(sample, gamma), model)[0] for gamma in gammas]
        features = model.features(picture) if isinstance(model, PictureModel) else None
        return replace(prediction(sample, own, by_part, relit), features=features)

    def of_video(rows: list[Sample]) -> Predictions:
        clip_features, *others = (
            relit_clip_features(rows[0].file, rows[0].digest, model.finder, gamma) for gamma in (1, *gammas)
        )
        reading, *by_part = (read_clip_features(each, clip_features) for each in (model, *parts.values()))
        relit, found = [read_clip_features(model, other) for other in others], Predictions()
        for sample in rows:
            ways = ([each.probabilities(sample.span) for each in readings] for readings in (by_part, relit))
            row, likeliest = (
                prediction(sample, reading.probabilities(sample.span), *ways),
                reading.likeliest(sample.span),
            )
            found.rows.append(replace(row, skeleton=likeliest.skeleton) if likeliest and not row.right else row)
        if timed:
            found.videos.append(timed_video(reading, rows, clip_features.ticks, whole=rows[0].recording not in shared))
        return found

    def read(rows: list[Sample]) -> Predictions:
        try:
            return Predictions(list(map(of_picture, rows))) if rows[0].still else of_video(rows)
        except InputError as error:
            return Predictions(errors=[str(error)])

    predictions = Predictions()
    for part in in_parallel(read, list(by_file.values()), f"Classifying the test {noun_for(test)}s", progress):
        predictions.extend(part)
    return predictions
