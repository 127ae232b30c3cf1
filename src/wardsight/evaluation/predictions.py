"""A model makes its predictions for labelled samples by reading them as `classify` and `watch` would."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from wardsight.actions.model import Model
from wardsight.actions.picture_model import PictureModel
from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.evaluation.events import TimedVideo, VideoLabels, timed_video
from wardsight.evaluation.labelled_data import LabelledData
from wardsight.pipeline.classifying import picture_probabilities
from wardsight.pipeline.reading import Reading
from wardsight.runtime.progress import Progress, in_parallel
from wardsight.training.cached_reading import read_clip_features
from wardsight.training.clip_features import ClipFeatures, relit_clip_features
from wardsight.training.clips import actor_in
from wardsight.training.datasets.samples import Sample, noun_for
from wardsight.training.pictures import picture_of


@dataclass(frozen=True)
class Prediction:
    """A prediction is a model's answer for one sample.

    split: the split's name. label: as `classify` gives it. scores: each class's probability.
    parts: the label by each of the model's heads, streams or members. relit: the label at each other gamma.
    features: for a picture, those by which the model tells pictures apart.
    skeleton: if the label is wrong, that of the likeliest bout, as in `Event`.
    trained_on: True if the model has learnt from this very file.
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
        """This is True if the label is the sample's."""
        return self.label == self.sample.label

    @property
    def confidence(self) -> float:
        """This is the probability of the label."""
        return self.scores[self.label]


@dataclass
class Predictions:
    """This collects the predictions of one or more splits.

    videos: for scoring events, if any row is timed. errors: a line for each unreadable file.
    seconds, facts: the duration and the facts of the training behind each split, if there was one.
    """

    rows: list[Prediction] = field(default_factory=list)
    videos: list[TimedVideo] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    facts: list[dict[str, float]] = field(default_factory=list)

    def extend(self, other: Predictions) -> None:
        """Add another split's predictions, naming each unreadable file only once."""
        self.rows += other.rows
        self.seconds += other.seconds
        self.facts += other.facts
        self.videos += other.videos
        self.errors += [error for error in other.errors if error not in self.errors]


def predict(
    model: Model,
    test: Sequence[Sample],
    data: LabelledData,
    split: str,
    progress: Progress,
    gammas: Sequence[float] = (),
) -> Predictions:
    """Classify the test samples, reading each file once.

    data: the whole data set, which tells what else is labelled in the videos that are tested.
    gammas: other lights in which to classify them too.
    """
    by_file = defaultdict(list)
    for sample in test:
        by_file[sample.recording].append(sample)
    tested = set(test)
    untested = defaultdict(list)
    for sample in (*data.samples, *data.left_out):
        if sample not in tested:
            untested[sample.recording].append(sample)
    partly_tested = data.partly_tested(test)
    timed = any(sample.span for sample in test)
    predictor = _Predictor(model, split, gammas)

    def read(rows: list[Sample]) -> Predictions:
        try:
            if rows[0].still:
                return Predictions([predictor.of_picture(sample) for sample in rows])
            recording = rows[0].recording
            labels = VideoLabels(rows, untested.get(recording, []), recording not in partly_tested, data.classes)
            return predictor.of_video(labels, timed)
        except InputError as error:
            return Predictions(errors=[str(error)])

    predictions = Predictions()
    for part in in_parallel(read, list(by_file.values()), f"Classifying the test {noun_for(test)}s", progress):
        predictions.extend(part)
    return predictions


def _about(sample: Sample, reading: Reading, features: ClipFeatures) -> Reading:
    """Narrow a reading to the person in a sample's box, if it has one, so that no bystander answers for them."""
    return reading.of_person(actor_in(features, sample)) if sample.span and sample.box else reading


class _Predictor:
    """The predictor classifies a file by a model, by each of its parts, and by the model in each other light."""

    def __init__(self, model: Model, split: str, gammas: Sequence[float]) -> None:
        self._model = model
        self._parts = model.parts()
        self._split = split
        self._gammas = gammas

    def of_picture(self, sample: Sample) -> Prediction:
        """Predict one picture."""
        picture = picture_of(sample)
        probabilities = picture_probabilities(picture, self._model)
        by_part = [picture_probabilities(picture, part) for part in self._parts.values()]
        by_gamma = [picture_probabilities(picture_of(sample, gamma), self._model) for gamma in self._gammas]
        features = self._model.features(picture) if isinstance(self._model, PictureModel) else None
        return replace(self._prediction(sample, probabilities, by_part, by_gamma), features=features)

    def of_video(self, labels: VideoLabels, timed: bool) -> Predictions:
        """Predict the tested rows of one video, and collect its events too if `timed`."""
        rows = labels.tested
        plain, *relit = (relit_clip_features(rows[0], self._model.finder, gamma) for gamma in (1, *self._gammas))
        reading = read_clip_features(self._model, plain)
        part_readings = [read_clip_features(part, plain) for part in self._parts.values()]
        gamma_readings = [read_clip_features(self._model, features) for features in relit]
        predictions = Predictions()
        for sample in rows:
            own = _about(sample, reading, plain)
            by_part = [_about(sample, each, plain).probabilities(sample.span) for each in part_readings]
            lit = zip(gamma_readings, relit, strict=True)
            by_gamma = [_about(sample, each, features).probabilities(sample.span) for each, features in lit]
            prediction = self._prediction(sample, own.probabilities(sample.span), by_part, by_gamma)
            if not prediction.right and (likeliest := own.likeliest(sample.span)):
                prediction = replace(prediction, skeleton=likeliest.skeleton)
            predictions.rows.append(prediction)
        if timed:
            predictions.videos.append(timed_video(reading, labels, plain.ticks))
        return predictions

    def _prediction(
        self, sample: Sample, probabilities: Floats, by_part: Sequence[Floats], by_gamma: Sequence[Floats]
    ) -> Prediction:
        classes = self._model.classes
        return Prediction(
            sample,
            self._split,
            classes.label(probabilities),
            scores=dict(zip(classes.names, probabilities.tolist(), strict=True)),
            parts=dict(zip(self._parts, map(classes.label, by_part), strict=True)),
            relit=dict(zip(self._gammas, map(classes.label, by_gamma), strict=True)),
        )
