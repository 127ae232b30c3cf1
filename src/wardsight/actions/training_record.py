"""A model folder keeps this record of its training. The record holds no paths and no people's names."""

from typing import Annotated

from pydantic import BaseModel, Field


class FalseEvents(BaseModel):
    """This counts the false events of one class, in so many hours of people who could be read.

    With no hours, as after a training on pictures, its rate is unmeasured, which is not the same as zero.
    """

    events: int = Field(ge=0)
    person_hours: float = Field(ge=0, allow_inf_nan=False)


class HeldOut(BaseModel):
    """These figures tell how each clip, as recorded, fared with a model that had not seen it.

    recall: the share of each class's clips that got its label.
    quiet, otherwise: each class's events in the clips labelled `other`, and in all that are labelled otherwise.
    """

    accuracy: float
    balanced_accuracy: float
    recall: dict[str, Annotated[float, Field(ge=0, le=1)]]
    quiet: dict[str, FalseEvents]
    otherwise: dict[str, FalseEvents]


class HeldOutSound(BaseModel):
    """These figures tell how one of a site's own sounds fared, on recordings that were held out.

    found, clips: of this sound. flagged, others, other_seconds: of all the other sounds.
    """

    found: int
    clips: int
    flagged: int
    others: int
    other_seconds: float


class TrainingRecord(BaseModel):
    """The record says what a model learnt from, and how well.

    clips: the number of each class. skipped: the clips that were unreadable or showed nobody.
    steps: the batches that its main network learnt from, if it has one.
    held_out_skeleton_only: the figures on saved tracks, for a model whose figures there differ.
    facts: what fitting chose or measured besides, such as the number of features kept.
    sounds: the figures of each sound that the model has learnt.
    """

    clips: dict[str, int]
    subjects: int
    skipped: int
    seed: int
    steps: int
    held_out: HeldOut
    held_out_skeleton_only: HeldOut | None = None
    facts: dict[str, float] = {}
    sounds: dict[str, HeldOutSound] = {}
