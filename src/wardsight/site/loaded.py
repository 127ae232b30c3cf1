"""This module holds a site's settings together with what they name."""

from dataclasses import dataclass

from wardsight.actions.model import Model
from wardsight.room.vocabulary import Vocabulary
from wardsight.site.config import SiteConfig
from wardsight.site.screening import SiteScreening


@dataclass(frozen=True)
class LoadedSettings:
    """These are settings whose model, vocabulary and flu tables have been read, and found to fit together."""

    config: SiteConfig
    model: Model
    vocabulary: Vocabulary
    screening: SiteScreening

    def watches_like(self, other: LoadedSettings) -> bool:
        """Return whether a camera whose own settings are the same in both is watched in the same way."""
        return (
            self.model is other.model
            and self.vocabulary == other.vocabulary
            and self.config.threshold == other.config.threshold
            and self.config.advice.activities == other.config.advice.activities
        )
