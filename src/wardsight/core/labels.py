"""This module names the labels that have a meaning of their own, and gives the form in which labels are compared."""

import unicodedata

OTHER = "other"
"""This label stands for none of the classes. It never becomes an event."""
FALL = "fall"
"""A class of this name is judged by movement alone, and also learnt from invented falls."""
SYMPTOMS = ("cough", "sneeze")
"""These look alike without sound, so events are decided on their summed probability."""


def clean_label(text: str) -> str:
    """Return a label in lower case, with single spaces and composed accents."""
    # A Mac stores the accents of a folder's name apart from their letters, and a keyboard does not.
    return " ".join(unicodedata.normalize("NFC", text).split()).lower()
