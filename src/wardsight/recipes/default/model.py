"""A trained `default` model gives scores for every tick, and calibrated probabilities for every bout."""

from copy import copy
from dataclasses import replace
from functools import partial
from itertools import product

from scipy.special import softmax

from wardsight.actions.bouts import Bout
from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.crops import representative_ticks
from wardsight.actions.decisions import Classes
from wardsight.actions.falls.detector import shipped_detector
from wardsight.actions.features import appearance
from wardsight.actions.features.bout_summary import summarise_bout
from wardsight.actions.model import Linear, Model
from wardsight.actions.networks.skeleton_ensemble import ensemble_of, tick_scores
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.actions.symptom_verifier import shipped_verifier
from wardsight.core.arrays import Floats, Tensors, add_prefix, strip_prefix
from wardsight.core.window import Window
from wardsight.recipes.default.heads import ActionHeads, LazyFeatures
from wardsight.recipes.default.settings import DefaultSettings
from wardsight.runtime.engine import Network


class DefaultModel(Model):
    """The model scores skeletons, and refines each bout's label with its action heads.

    Without crops, as on saved tracks, it judges by the poses alone.
    """

    reads_stills = True

    def __init__(
        self,
        classes: Classes,
        settings: DefaultSettings,
        skeleton: TrainedNetwork,
        heads: ActionHeads,
        calibration: Linear | None = None,
    ) -> None:
        super().__init__(classes, calibration)
        self.fall_detector = shipped_detector() if settings.general_falls and classes.fall else None
        self.symptom_verifier = shipped_verifier() if settings.verify_symptoms else None
        self.reach = settings.reach
        self._skeleton = skeleton
        self.heads = heads
        self.crop_encoder = appearance.ENCODER if heads.by_appearance else None

    def score(self, window: Window, crops: CropBuffer) -> Floats:
        """Score each tick by the skeleton network."""
        return tick_scores(window, self._skeleton)

    def judge(self, bout: Bout, window: Window, crops: CropBuffer) -> Floats:
        """Return the bout's calibrated probabilities, refined by the action heads and the symptom verifier."""
        summary = partial(summarise_bout, bout, window)
        embeddings = _embedder(crops, representative_ticks(bout, crops.ticks))
        probabilities = self.heads.refined(super().judge(bout, window, crops), bout.pooled, summary, embeddings)
        if self.symptom_verifier:
            return self.symptom_verifier.verified(probabilities, self.classes, bout, window)
        return probabilities

    def judge_still(self, window: Window, crops: CropBuffer) -> Floats:
        """Return the probabilities of one pose, refined by its appearance."""
        [scores] = self.score(window, crops)
        return self.heads.refined(softmax(scores), scores, None, _embedder(crops, crops.ticks))

    def skeleton_only(self, skeleton: TrainedNetwork | None = None) -> DefaultModel:
        """Return this model without its appearance head, and with another skeleton network if one is given."""
        model = copy(self)
        model.heads, model.crop_encoder = replace(self.heads, by_appearance=None), None
        model._skeleton = skeleton or self._skeleton
        return model

    def parts(self) -> dict[str, Model]:
        """Return the model without appearance, if it has an appearance head."""
        return {"skeleton only": self.skeleton_only()} if self.heads.by_appearance else {}

    def networks(self) -> tuple[Network, ...]:
        """Return its skeleton networks. The appearance network belongs to the crop encoder."""
        verifier = (self.symptom_verifier.skeleton.network,) if self.symptom_verifier else ()
        return (self._skeleton.network, *verifier)

    def tensors(self) -> Tensors:
        """Return the skeleton networks' and the heads' tensors."""
        return add_prefix("skeleton", self._skeleton.tensors) | self.heads.tensors()

    @staticmethod
    def load(classes: Classes, settings: DefaultSettings, tensors: Tensors) -> DefaultModel:
        """Rebuild a model from its tensors. Raises `KeyError` or `ValueError` if they do not fit the settings."""
        # The sizes are checked first, so that damaged settings cannot have a huge network built.
        for member, block in product(range(settings.members), range(len(settings.dilations))):
            tensors[f"skeleton.members.{member}.blocks.{block}.out.weight"].reshape(settings.width, settings.width)
        skeleton = ensemble_of(classes, settings, strip_prefix(tensors, "skeleton"))
        heads = ActionHeads.stored(classes, tensors)
        return DefaultModel(classes, settings, skeleton, heads)


def _embedder(crops: CropBuffer, ticks: list[int]) -> LazyFeatures | None:
    return partial(crops.of, [(tick,) for tick in ticks]) if ticks else None
