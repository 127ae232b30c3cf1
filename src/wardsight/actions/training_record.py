"""The account of its training that a model folder gives. It holds no paths and no people's names."""

from typing import Annotated

from pydantic import BaseModel, Field


class FalseEvents(BaseModel):
    events: int = Field(ge=0)
    person_hours: float = Field(ge=0, allow_inf_nan=False)


class HeldOut(BaseModel):
    """How each clip, as recorded, fared with a model that had not seen it.

    recall: the share of each class's clips that got its label.
    quiet, otherwise: each class's events in the clips labelled `other`, and in all that are labelled otherwise.
    """

    accuracy: float
    balanced_accuracy: float
    recall: dict[str, Annotated[float, Field(ge=0, le=1)]]
    quiet: dict[str, FalseEvents]
    otherwise: dict[str, FalseEvents]


class TrainingRecord(BaseModel):
    """clips: by class. skipped: clips that were unreadable or showed nobody. steps: of its main network, if any.
    held_out_skeleton_only: for a model whose figures on saved tracks differ.
    facts: what fitting chose or measured besides, such as the number of features kept.
    """

    clips: dict[str, int]
    subjects: int
    skipped: int
    seed: int
    steps: int
    held_out: HeldOut
    held_out_skeleton_only: HeldOut | None = None
    facts: dict[str, float] = {}
