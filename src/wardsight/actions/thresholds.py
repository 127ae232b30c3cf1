"""This module holds the confidence from which a bout is an event, for each label, and reads it as users give it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wardsight.core.errors import InputError, listed
from wardsight.core.labels import FALL, OTHER, SYMPTOMS, clean_label

THRESHOLD = 0.5
"""The probability from which a bout is an event, unless the user chooses another."""
DEFAULT = "default"
"""In a table of thresholds, this key gives the one for the labels that are not named."""

GivenThresholds = float | str | Mapping[str, float] | Sequence[str]
"""Users give one number, a number for each label, or texts such as `0.6` and `cough=0.8`."""

Decision = tuple[str, float]
"""A decision is an event's label and its confidence."""


@dataclass(frozen=True)
class Thresholds:
    """These are the confidences from which a bout is an event, label by label.

    default: for the labels that are not named. It can lower the fall's threshold, but never raises it.
    named: labels in the form of `clean_label`, each with its own threshold.
    """

    default: float = THRESHOLD
    named: tuple[tuple[str, float], ...] = ()

    def of(self, label: str) -> float:
        """Return a label's threshold. A cough and a sneeze have one confidence, so naming only one sets both."""
        named, label = dict(self.named), clean_label(label)
        for name in (label, *SYMPTOMS) if label in SYMPTOMS else (label,):
            if name in named:
                return named[name]
        return min(self.default, THRESHOLD) if label == FALL else self.default

    def choose(self, options: Iterable[Decision]) -> Decision | None:
        """Return the likeliest of a bout's options that reaches its threshold, if any does.

        A fall that reaches its own comes first, so that no other label's threshold bears on which falls are found.
        """
        reached = [(label, confidence) for label, confidence in options if confidence >= self.of(label)]
        return max(reached, key=lambda option: (option[0] == FALL, option[1]), default=None)

    def check_labels(self, classes: Collection[str]) -> None:
        """Raise `InputError` if a label is named that is no event among these classes."""
        events = [clean_label(name) for name in classes if name != OTHER]
        for label, _ in self.named:
            if label not in events:
                raise InputError(f"threshold: the model has no event called {label}; it has {listed(events)}")

    def __str__(self) -> str:
        """Return these thresholds as `--threshold` takes them."""
        bare = [f"{self.default:g}"] if self.default != THRESHOLD or not self.named else []
        return ",".join([*bare, *(f"{label}={value:g}" for label, value in self.named)])


DEFAULT_THRESHOLDS = Thresholds()


def parse_thresholds(given: Any) -> Thresholds:
    """Read `GivenThresholds`, or raise a `ValueError` that says what is wrong with them."""
    if isinstance(given, Thresholds):
        return given
    if isinstance(given, Mapping):
        values = {clean_label(str(label)): value for label, value in given.items()}
        if len(values) < len(given):
            raise ValueError("a label is given twice, in different spellings")
    elif isinstance(given, str | list | tuple):
        texts = [given] if isinstance(given, str) else given
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("give one number, or a table with a number for each label, and not a list")
        # As with any option on a command line, the last one counts.
        values = dict(pair for text in texts for pair in _pairs_in(text))
    else:
        values = {DEFAULT: given}
    numbers = {label: _probability(label, value) for label, value in values.items()}
    return Thresholds(numbers.pop(DEFAULT, THRESHOLD), tuple(sorted(numbers.items())))


def thresholds_of(given: GivenThresholds | Thresholds) -> Thresholds:
    """Read the `threshold` of a public call or a command, or raise `InputError`."""
    try:
        return parse_thresholds(given)
    except ValueError as error:
        raise InputError(f"threshold: {error}") from None


def _pairs_in(text: str) -> list[tuple[str, str]]:
    """Split a text such as `0.6,cough=0.8` into labels and their values."""
    if re.search(r"\d,\d+\s*(,|$)", text):
        raise ValueError(f"{text}: write decimals with a point")
    parts = [part.rpartition("=") for part in text.split(",")]
    return [(clean_label(label) if equals else DEFAULT, value.strip()) for label, equals, value in parts]


def _probability(label: str, value: Any) -> float:
    if not label:
        raise ValueError("name the label, as in cough=0.8")
    shown = " ".join(f"{value}".split())[:40]
    shown = shown if label == DEFAULT else f"{label}={shown}"
    try:
        number = None if isinstance(value, bool) else float(value)
    except TypeError, ValueError, OverflowError:
        number = None
    if number is None:
        raise ValueError(f"{shown or 'it is empty'}: give a number such as 0.8, or a label with one, such as cough=0.8")
    if not 0 < number <= 1:
        raise ValueError(f"{shown} is not above 0 and at most 1")
    return number
