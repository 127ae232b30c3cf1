"""The attributes, choices and data fields of an export become a row's columns by their names."""

from collections.abc import Mapping

from wardsight.core.labels import clean_label
from wardsight.training.datasets.rows import COLUMNS

ACTION_FIELDS = ("action", "activity", "behaviour", "behavior", "event", "label", "class")
"""A field of one of these names holds the label."""
PERSON_LABELS = ("person", "people", "human", "pedestrian", "patient", "man", "woman")
"""A box with one of these labels says who is there, and not what they do."""
NO_ACTION = ("", "none", "nothing", "no action", "idle", "__undefined__")
"""As the value of an action field, these say that nothing is being done."""


def action_in(fields: Mapping[str, str]) -> str | None:
    """Return the value of the field that holds the label: empty for no action, and None if there is no such field."""
    for name in ACTION_FIELDS:
        if name in fields:
            return "" if clean_label(fields[name]) in NO_ACTION else clean_label(fields[name])
    return None


def columns_of(fields: Mapping[str, str]) -> dict[str, str]:
    """Return the fields that give a row's subject, split and cohorts."""
    reserved = {*COLUMNS, *ACTION_FIELDS} - {"subject", "split"}
    kept = {name: value.strip() for name, value in fields.items() if name not in reserved}
    return {name: value for name, value in kept.items() if value not in ("", "__undefined__")}
