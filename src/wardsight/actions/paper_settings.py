"""Every recipe that follows a paper has the setting `as_written`, which runs the method as the paper describes it."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import ModelWrapValidatorHandler, model_validator

from wardsight.core.settings import Strict


class PaperSettings(Strict):
    """This is the base of those recipes' settings.

    PAPER_VALUES: the paper's value for each setting whose default departs from it. `as_written` makes these the
        defaults, so a value that the user gives still counts.
    NOT_AS_WRITTEN: the settings that have no part in the paper's method, which `as_written` refuses to change.
    """

    PAPER_VALUES: ClassVar[Mapping[str, Any]] = {}
    NOT_AS_WRITTEN: ClassVar[tuple[str, ...]] = ()

    as_written: bool = False
    """Run the method as its paper describes it. The other settings then default to the paper's values."""

    @model_validator(mode="wrap")
    @classmethod
    def _with_paper_values(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        settings = validate(given)
        if not settings.as_written:
            return settings
        chosen = {name: getattr(settings, name) for name in settings.model_fields_set}
        chosen = {name: value for name, value in chosen.items() if value is not None}
        for name in cls.NOT_AS_WRITTEN:
            if name in chosen and chosen[name] != cls.PAPER_VALUES.get(name, cls.model_fields[name].default):
                raise ValueError(f"{name}: the paper leaves no choice here; leave out this setting, or as_written")
        return validate({**cls.PAPER_VALUES, **chosen})
