"""The editable numbers of the flu support network."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from wardsight.core.settings import Strict, read_settings

BUILTIN = Path(__file__).with_name("flu.toml")

Share = Annotated[float, Field(ge=0, le=1)]
Rates = Annotated[list[Annotated[float, Field(ge=0, le=3600)]], Field(min_length=1, max_length=12)]


class Prevalence(Strict):
    flu: Share
    other: Share

    @model_validator(mode="after")
    def _at_most_everyone(self) -> Self:
        if self.flu + self.other > 1:
            raise ValueError("flu and other add up to more than 1")
        return self


class Symptom(Strict):
    flu: Share
    other: Share
    well: Share


class Bouts(Strict):
    present: Rates = Field(alias="with")
    absent: Rates = Field(alias="without")


class Camera(Strict):
    confused: Share


class Microphone(Strict):
    recall: Share
    false_per_hour: float = Field(gt=0)


class Wearable(Strict):
    fever_from: float = Field(ge=30, le=45)
    sensitivity: Share
    specificity: Share


class Tables(Strict):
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
    """A user's file needs only the numbers that it changes."""
    return read_settings(Tables, BUILTIN, *([path] if path else []))
