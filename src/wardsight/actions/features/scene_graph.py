"""A scene graph lists a picture's objects and the relations between them. Users can give their own as JSON."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from wardsight.core.errors import InputError
from wardsight.core.settings import MAX_BYTES, first_problem, read_text

MIN_SCORE = 0.5
"""Objects and relations count only above this score."""
SUFFIX = ".graph.json"

Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=80)]


class _Scored(BaseModel):
    """Objects and relations both have a score from 0 to 1."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    score: float = Field(default=1, ge=0, le=1)


class SceneObject(_Scored):
    """This is one node of a graph. `box` is x1, y1, x2, y2, as shares of the picture's width and height."""

    name: Word
    box: tuple[float, float, float, float] | None = None


class Relation(_Scored):
    """This is one edge of a graph. `subject` and `object` are indices of the graph's objects."""

    subject: int = Field(ge=0)
    predicate: Word
    object: int = Field(ge=0)


class SceneGraph(BaseModel):
    """A scene graph holds objects, and relations that point only at those."""

    objects: list[SceneObject] = Field(max_length=500)
    relations: list[Relation] = Field(default=[], max_length=5000)

    @model_validator(mode="after")
    def _related_objects_exist(self) -> Self:
        if any(max(each.subject, each.object) >= len(self.objects) for each in self.relations):
            raise ValueError(f"a relation points past the {len(self.objects)} objects, which count from 0")
        return self

    def confident(self) -> SceneGraph:
        """Return the graph without the objects and relations that score `MIN_SCORE` or less."""
        kept = [place for place, thing in enumerate(self.objects) if thing.score > MIN_SCORE]
        moved = {old: new for new, old in enumerate(kept)}
        relations = [
            each.model_copy(update={"subject": moved[each.subject], "object": moved[each.object]})
            for each in self.relations
            if each.score > MIN_SCORE and each.subject in moved and each.object in moved
        ]
        return SceneGraph(objects=[self.objects[place] for place in kept], relations=relations)


def graph_beside(picture: Path) -> SceneGraph | None:
    """Read the user's own graph of `NAME.jpg` from `NAME.graph.json`, or return None if there is none."""
    if not (path := picture.with_suffix(SUFFIX)).exists():
        return None
    try:
        return SceneGraph.model_validate_json(read_text(path, MAX_BYTES, "a graph")).confident()
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error, '')}") from None
