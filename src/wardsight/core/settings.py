"""This module reads the settings that users type, and checks them against a model, with errors that name the key."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from wardsight.core.errors import InputError

MAX_BYTES = 1 << 20

# Where a line that is not valid TOML matches a pattern, the error gives its hint.
_HINTS = {
    r"\xa0": "it holds a non-breaking space, as text pasted from a page does",
    r"^```": "leave out the line of backticks",
    r"\r.": "save it with LF or CRLF line ends",
    r'"[^"]*\\': "put a path with backslashes in single quotes",
    r"=\s*-?\d+,\d": "write decimals with a point",
    r"[\u2018\u2019\u201c\u201d]": "use straight quotes",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*[^\s\d\"'\[{]": "put text in quotes",
    r"=\s*\d[\d:.]*\s*([apAP][mM]|h)?\s*(-|\u2013|to)\s*\d": "put hours in quotes",
    r"=\s*\{[^=]*:": "write = and not : between the braces",
}


class Strict(BaseModel):
    """Strict is the base of all settings that users type. They are frozen and finite, and have no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _normalise_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = {setting_name(str(key)): value for key, value in given.items()}
        if len(values) < len(given):
            raise ValueError("a key is given twice, in different spellings")
        return values


def setting_name(typed: str) -> str:
    """Return a key as the models spell it: in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s-]+", "_", typed.strip().lower())


def read_settings[M: Strict](model: type[M], *paths: Path) -> M:
    """Read settings from TOML files, of which each later one overrides the values that it gives.

    Validators get the last file's folder as `folder` in their context, to resolve relative paths against.
    """
    values: dict[str, Any] = {}
    for path in paths:
        values = _merged(values, _parse_toml(read_text(path, MAX_BYTES, "settings"), path))
    return _validated(model, values, paths[-1])


def parse_settings[M: Strict](model: type[M], text: str, path: Path) -> M:
    """Return the settings that `read_settings` would give if the file at `path` held this text."""
    return _validated(model, _parse_toml(text, path), path)


def _parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}{_hint(text, str(error))}") from None


def _validated[M: Strict](model: type[M], values: dict[str, Any], path: Path) -> M:
    try:
        return model.model_validate(values, context={"folder": path.parent})
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error, 'no such setting', values)}") from None


def read_text(path: Path, limit: int, what: str, saved_as: str = "UTF-8") -> str:
    """Return the text of a user's UTF-8 file, or raise an `InputError` that says what is wrong with it.

    limit: the largest size allowed, in bytes.
    what: the kind of file, for messages.
    saved_as: the name of the right format in the user's editor, for messages.
    """
    try:
        with path.open("rb") as file:
            if len(content := file.read(limit + 1)) > limit:
                raise InputError(f"{path}: is over the limit of {limit:,} bytes for {what}")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f'{path}: is not UTF-8 text; save it as "{saved_as}"') from None


def _hint(text: str, error: str) -> str:
    """Return a hint on the line that the error names. The line is not shown, since it may hold a password."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    return next((f"; {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, line)), "")


def first_problem(error: ValidationError, unknown: str, values: Any = None) -> str:
    """Describe the first problem of a failed validation in one line, as its key and its cause.

    unknown: the cause to give for a key that does not exist.
    values: the input as it was given, from which items of lists get their names.
    """
    # A misspelt key is both unknown and missing, and only the first shows the slip.
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    cause = unknown if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
    if first["type"] == "list_type" and isinstance(first["input"], dict):
        cause = "there may be several, so write the heading with double brackets"
    return f"{'.'.join(_key_path(first['loc'], values))}: {cause}" if first["loc"] else cause


def _key_path(keys: Iterable[int | str], values: Any) -> Iterator[str]:
    """Yield each part of the path to a setting. An item of a list goes by its name, if it has one."""
    for key in keys:
        values = values[key] if isinstance(values, list) and isinstance(key, int) else lookup(values, key)
        name = lookup(values, "name") if isinstance(key, int) else None
        yield f'"{name}"' if isinstance(name, str) else str(key)


def lookup(values: Any, key: int | str) -> Any:
    """Return the value of a key in a table, however the user spelt it, or None."""
    if not isinstance(values, dict):
        return None
    return next((value for typed, value in values.items() if setting_name(typed) == key), None)


def _merged(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return `values` overridden by `changes`. Tables that both have are merged key by key."""
    known = {setting_name(key): key for key in values}
    changes = {known.get(setting_name(key), key): each for key, each in changes.items()}
    both = {key: each for key, each in changes.items() if isinstance(each, dict) and isinstance(values.get(key), dict)}
    return values | changes | {key: _merged(values[key], each) for key, each in both.items()}
