"""These are the parts from which another package builds a recipe. `docs/recipes.md` shows how.

Import them from here: the modules that define them may move.
"""

from wardsight.actions.decisions import Classes
from wardsight.actions.features.skeleton import FEATURES, skeleton_features
from wardsight.actions.model import Linear, Model, while_present
from wardsight.actions.recipe import Recipe
from wardsight.core.errors import InputError
from wardsight.core.settings import Strict
from wardsight.core.window import Window
from wardsight.perception.finders import POSES
from wardsight.runtime.run import Run
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.samples import Sample
from wardsight.training.linear import logistic_head
from wardsight.training.localisation import discriminant_localiser, localise_actions
from wardsight.training.trainer import Fitted, Trainer
from wardsight.training.validation import calibrate_on_held_out, training_record
from wardsight.training.views import VIEWS

__all__ = [
    "FEATURES", "POSES", "VIEWS", "Classes", "Fitted", "InputError", "Linear", "Model", "Recipe", "Run", "Sample",
    "Strict", "Trainer", "Window", "calibrate_on_held_out", "discriminant_localiser", "localise_actions",
    "logistic_head", "prepare_clips", "skeleton_features", "training_record", "while_present",
]  # fmt: skip
