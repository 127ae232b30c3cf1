"""These are the settings of the `default` recipe."""

from dataclasses import dataclass

from pydantic import Field

from wardsight.actions.networks.tcn_settings import TcnSettings


class DefaultSettings(TcnSettings):
    """These are the settings that a user can give the `default` recipe."""

    steps: int | None = Field(default=None, ge=20)
    """Batches that the skeleton network learns from. By default 5 for each clip, from 600 to 5,000."""
    general_falls: bool = False
    """True to find falls in video with the built-in fall detector, and not by what the clips teach."""
    verify_symptoms: bool = False
    """True to check each cough and sneeze with the built-in verifier, which knows everyday movement."""


@dataclass(frozen=True)
class FitSettings:
    """These fixed numbers train the `default` recipe. The built-in model was trained and measured with them."""

    learning_rate: float = 3e-3
    weight_decay: float = 0.25
    steps_per_clip: int = 5
    min_steps: int = 600
    max_steps: int = 5000
    localiser_width: int = 64
    """This is the width of the small network that finds where each action lies. It gets a third of the steps."""
    max_localiser_steps: int = 600
    head_c: float = 0.003
    """This is the inverse regularisation of the logistic heads, scikit-learn's `C`."""
    enough_embedded_bouts: int = 1200
    """Once the appearance head has this many bouts, further views of the clips are not embedded."""
    enough_other_clips: int = 50
    """A site that gives this many `other` clips needs none of the built-in walkers."""


@dataclass(frozen=True)
class GateSettings:
    """The appearance network is slow, so it runs only on bouts that the skeleton network finds but cannot name.

    The built-in model's accuracy and speed were measured with these values.
    """

    min_probability: float = 0.3
    """It runs if the actions other than a fall together reach this probability."""
    settled_share: float = 0.7
    """It does not run if one of them already has this share of that probability."""


@dataclass(frozen=True)
class AdaptSettings:
    """These fixed numbers adapt a model to a site's reviews. They favour keeping what the model already knows."""

    folds: int = 4
    steps: int = 150
    learning_rate: float = 0.03
    min_reviews: int = 4
    margin_ticks: int = 5
    """Ticks this near to a reviewed event count neither as part of it nor as idle."""
    synthetic_states: int = 60
    """This many hidden states are invented for each class, to be rehearsed."""
    max_real_states: int = 1500
    """At most this many real hidden states are rehearsed."""
    rehearsal_weight: float = 30.0
    """The rehearsed states together hold the head to its old answers with the weight of this many reviews."""
    weight_penalty: float = 0.1
    """This multiplies the squared change of the head's weights in the loss."""


FIT = FitSettings()
GATE = GateSettings()
ADAPT = AdaptSettings()
