"""The vocabulary is the editable list of activities, with how much each contaminates its place."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from wardsight.actions.activity import Activity, ActivityClassifier
from wardsight.core.errors import InputError
from wardsight.core.labels import SYMPTOMS, clean_label
from wardsight.core.records import Event
from wardsight.core.settings import Strict, read_settings, setting_name
from wardsight.pipeline.activities import ActivitySettings
from wardsight.pipeline.observations import ActivitySample, Observation

BUILTIN = Path(__file__).with_name("activities.toml")

_Levels = Literal["none", "low", "medium", "high"]
Level = Annotated[_Levels, BeforeValidator(lambda text: clean_label(text) if isinstance(text, str) else text)]
Label = Annotated[str, AfterValidator(clean_label)]


class Vocabulary(Strict):
    """This holds the contamination level of each activity and event, as a vocabulary file gives them."""

    prioritise_from: Level = "medium"
    confidence: float = Field(default=0.6, gt=0, le=1)
    events: dict[Label, Level] = {}
    """A cough or a sneeze is `high`, unless it is listed here."""
    activities: dict[Label, Level] = Field(min_length=1)

    @field_validator("events", "activities", mode="before")
    @classmethod
    def _each_once(cls, given: object) -> object:
        names = [clean_label(name) for name in given] if isinstance(given, dict) else []
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"{twice[0]} is listed twice")
        if settings := [name for name in names if setting_name(name) in cls.model_fields]:
            raise ValueError(f"{settings[0]} is a setting; move it above the first heading")
        return given

    def check_events(self, classes: Sequence[str], file: object) -> None:
        """Refuse an event that the model does not have, since a misspelt one would never call for cleaning."""
        if unknown := sorted(self.events.keys() - {*classes, *SYMPTOMS}):
            raise InputError(f"{file}: events.{unknown[0]}: the model's events are {', '.join(classes[1:])}")

    def soils(self, label: str) -> bool:
        """Return whether the place of this activity or event is to be cleaned first."""
        rank = get_args(_Levels).index
        events = dict.fromkeys(SYMPTOMS, "high") | self.events
        level = max(rank(events.get(label, "none")), rank(self.activities.get(label, "none")))
        return level >= max(rank(self.prioritise_from), rank("low"))

    def contamination_in(self, observation: Observation) -> Activity | None:
        """Return what an observation shows that calls for cleaning. A sound from nobody in view never does."""
        if isinstance(observation, Event) and observation.evidence != "sound" and self.soils(observation.label):
            return Activity(observation.label, observation.confidence)
        if isinstance(observation, ActivitySample) and observation.confirmed:
            return observation.activity
        return None

    def activity_settings(self) -> ActivitySettings:
        """Return the settings with which the pipeline looks for these activities."""
        return ActivitySettings(
            ActivityClassifier(list(self.activities)),
            lambda activity: activity.confidence >= self.confidence and self.soils(activity.label),
        )


def read_vocabulary(path: Path | None = None) -> Vocabulary:
    """Read a user's vocabulary, which takes the place of the built-in one, or else that."""
    return read_settings(Vocabulary, path or BUILTIN)
