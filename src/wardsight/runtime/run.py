"""This module holds what every stage of one training run needs to know."""

from dataclasses import dataclass

from wardsight.runtime.progress import Progress, silent


@dataclass(frozen=True)
class Run:
    """A run is one call of training, with its seed and the place to report its progress.

    device: torch's name for where networks train.
    key: the same whenever the data, recipe, settings and seed are. Checkpoints are kept under it, if there is one.
    """

    seed: int = 0
    progress: Progress = silent
    device: str = "cpu"
    key: str = ""
