"""An experiment fits a recipe on each split of a protocol, and tests it there."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from time import perf_counter
from typing import Any

from wardsight.actions.model import Model
from wardsight.actions.recipe import Recipe
from wardsight.core.errors import InputError
from wardsight.core.settings import Strict
from wardsight.evaluation.labelled_data import LabelledData
from wardsight.evaluation.predictions import Predictions, predict
from wardsight.evaluation.protocols import Split
from wardsight.perception.finders import POSES
from wardsight.pipeline.tracking import NEEDS_PIXELS
from wardsight.recipes import fit_module
from wardsight.runtime import array_cache
from wardsight.runtime.run import Run
from wardsight.runtime.weights import PRETRAINED_TAGS
from wardsight.training.clips import check_counts
from wardsight.training.datasets.samples import Sample, classes_of, noun_for
from wardsight.training.trainer import Fitted, Trainer


@dataclass
class Experiment:
    """An experiment is a recipe with its settings.

    Its checkpoints stay until `finish`, so a command that is stopped and run again repeats no training.
    """

    recipe: Recipe[Any]
    settings: Strict
    run: Run
    _model: Model | None = None
    _keys: list[str] = field(default_factory=list)

    def check(self, samples: Sequence[Sample]) -> None:
        """Raise `InputError` if the recipe cannot learn from this kind of sample."""
        if samples[0].still != self.recipe.pictures:
            wanted = "pictures" if self.recipe.pictures else "clips"
            raise InputError(
                f"{self.recipe.name}: this recipe learns from {wanted}, and these are {noun_for(samples)}s"
            )
        if self.recipe.needs_pixels and (blind := next((each for each in samples if not each.has_pixels), None)):
            raise InputError(f"{blind.file}: {NEEDS_PIXELS}")

    def fit(self, samples: Sequence[Sample], stage: str = "") -> tuple[Fitted, Strict]:
        """Train a model, and return it with the completed settings. `stage` goes before each progress message."""
        self.check(samples)
        trainer: Trainer[Any] = fit_module(self.recipe).TRAINER
        settled = trainer.complete_settings(samples, self.settings)
        rows = [(each.digest, each.label, each.subject, each.span, each.around, each.skeletons) for each in samples]
        settings = [(name, value) for name, value in settled if name not in trainer.after_networks]
        pretrained = [POSES.cache_key, *PRETRAINED_TAGS]
        job = repr([version("wardsight"), pretrained, self.recipe.name, settings, self.run.seed, self.run.device, rows])
        self._keys.append(f"checkpoint-{hashlib.sha256(job.encode()).hexdigest()[:24]}")
        return trainer.fit(samples, settled, replace(self._staged(stage), key=self._keys[-1])), settled

    def run_splits(
        self, splits: Sequence[Split], data: LabelledData, title: str = "", gammas: Sequence[float] = ()
    ) -> Predictions:
        """Predict every split's test rows, by a model that was fitted on that split's training rows alone."""
        for split in splits:
            try:
                check_counts(split.train, classes_of(split.train))
            except InputError as error:
                raise InputError(f"{error} (in the training rows of {split.name})") from None
        predictions = Predictions()
        for number, split in enumerate(splits, 1):
            stage = title + (f"{split.name} ({number} of {len(splits)}): " if len(splits) > 1 else "")
            started = perf_counter()
            fitted, _ = self.fit(split.train, stage)
            seconds = perf_counter() - started
            self._model = fitted.model
            predictions.extend(Predictions(errors=fitted.errors, seconds=[seconds], facts=[fitted.training.facts]))
            predictions.extend(
                predict(fitted.model, split.test, data, split.name, self._staged(stage).progress, gammas)
            )
        return predictions

    def release(self) -> Model | None:
        """Return the model that was tested last, and stop holding it."""
        model, self._model = self._model, None
        return model

    def finish(self) -> None:
        """Drop the checkpoints, once the command's results are safe."""
        for key in self._keys:
            array_cache.drop(key)

    def _staged(self, stage: str) -> Run:
        return replace(self.run, progress=lambda name, done, total: self.run.progress(stage + name, done, total))
