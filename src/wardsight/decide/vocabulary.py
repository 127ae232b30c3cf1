"""The editable list of activities, and how much each soils its place."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from wardsight.datasets.samples import SYMPTOMS, clean_label
from wardsight.errors import InputError
from wardsight.settings import Strict, read_settings

BUILTIN = Path(__file__).with_name("activities.toml")

_Levels = Literal["none", "low", "medium", "high"]
Level = Annotated[_Levels, BeforeValidator(lambda text: clean_label(text) if isinstance(text, str) else text)]
Label = Annotated[str, AfterValidator(clean_label)]


class Vocabulary(Strict):
    prioritise_from: Level = "medium"
    confidence: float = Field(default=0.6, gt=0, le=1)
    events: dict[Label, Level] = {}
    """A cough or a sneeze is `high`, unless it is listed here."""
    activities: dict[Label, Level] = Field(min_length=1)

    def check_events(self, classes: Sequence[str], file: object) -> None:
        """A misspelt event would never call for cleaning."""
        if unknown := sorted(self.events.keys() - {*classes, *SYMPTOMS}):
            raise InputError(f"{file}: events.{unknown[0]}: the model's events are {', '.join(classes[1:])}")

    def soils(self, label: str) -> bool:
        """Whether the place of this activity or event is to be cleaned first."""
        rank = get_args(_Levels).index
        return any(
            rank(each.get(label, "none")) >= max(rank(self.prioritise_from), 1)
            for each in (dict.fromkeys(SYMPTOMS, "high") | self.events, self.activities)
        )


def read_vocabulary(path: Path | None = None) -> Vocabulary:
    """A user's file takes the place of the built-in one."""
    return read_settings(Vocabulary, path or BUILTIN)
