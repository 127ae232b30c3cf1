"""This module reads the editable numbers of the flu support network. `flu.toml` gives the source of each."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from wardsight.core.settings import Strict, read_settings

BUILTIN = Path(__file__).with_name("flu.toml")

Share = Annotated[float, Field(ge=0, le=1)]
Rates = Annotated[list[Annotated[float, Field(ge=0, le=3600)]], Field(min_length=1, max_length=12)]


class Prevalence(Strict):
    """Prevalence is the share of the people in view who have flu, and who have another respiratory illness."""

    flu: Share
    other: Share

    @model_validator(mode="after")
    def _at_most_everyone(self) -> Self:
        if self.flu + self.other > 1:
            raise ValueError("flu and other add up to more than 1")
        return self


class Symptom(Strict):
    """A Symptom table gives the share of the people with each condition who have that symptom."""

    flu: Share
    other: Share
    well: Share


class Bouts(Strict):
    """A Bouts table lists equally likely rates, in bouts an hour, for people with and without a symptom."""

    present: Rates = Field(alias="with")
    absent: Rates = Field(alias="without")


class Camera(Strict):
    """The camera's table adds to the error rates that were measured in the model's training.

    confused: the share of missed coughs that are reported as sneezes, and the reverse.
    false_per_hour: the false events of each symptom that are expected of a model before any are measured.
    recall_with_sound: the share of someone's coughs and sneezes that go to them while the camera listens.
    false_per_hour_with_sound: those that go to them besides, other people's included.
    """

    confused: Share
    false_per_hour: float = Field(gt=0)
    recall_with_sound: Share
    false_per_hour_with_sound: float = Field(gt=0)


class Microphone(Strict):
    """The microphone's table gives its errors in counting one person's coughs.

    recall: the share of their bouts that it counts.
    false_per_hour: the bouts that it counts besides, other people's included.
    """

    recall: Share
    false_per_hour: float = Field(gt=0)


class Wearable(Strict):
    """The wearable's table gives its errors in detecting a fever.

    fever_from: the reading that counts as a fever, in degrees Celsius.
    """

    fever_from: float = Field(ge=30, le=45)
    sensitivity: Share
    specificity: Share


class Tables(Strict):
    """Tables holds all the numbers of the network, with a field for each section of the file."""

    prevalence: Prevalence
    coughing: Symptom
    sneezing: Symptom
    fever: Symptom
    coughs_per_hour: Bouts
    sneezes_per_hour: Bouts
    camera: Camera
    microphone: Microphone
    wearable: Wearable


def read_tables(path: Path | None = None) -> Tables:
    """Return the built-in tables, overridden by any numbers that the user's file at `path` gives."""
    return read_settings(Tables, BUILTIN, *([path] if path else []))
