"""Settings that users type: checked against a model, with errors that name the key."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from wardsight.errors import InputError

MAX_BYTES = 1 << 20

_HINTS = {
    r'"[^"]*\\': "put a path with backslashes in single quotes",
    r"=\s*-?\d+,\d": "write decimals with a point",
    r"[\u2018\u2019\u201c\u201d]": "use straight quotes",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*[^\s\d\"'\[{]": "put text in quotes",
}


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if len(values := {setting_name(str(key)): value for key, value in given.items()}) < len(given):
            raise ValueError("a key is given twice, in different spellings")
        return values


def setting_name(typed: str) -> str:
    return re.sub(r"[\s-]+", "_", typed.strip().lower())


M = TypeVar("M", bound=Strict)


def read_settings(model: type[M], *paths: Path) -> M:
    """From TOML files, of which each later one overrides the values that it gives."""
    values: dict[str, Any] = {}
    for path in paths:
        try:
            values = _merged(values, tomllib.loads(text := read_text(path, MAX_BYTES, "settings")))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: is not valid TOML: {error}{_hint(text, str(error))}") from None
    try:
        return model.model_validate(values, context={"folder": paths[-1].parent})
    except ValidationError as error:
        raise InputError(f"{paths[-1]}: {first_problem(error, 'no such setting')}") from None


def read_text(path: Path, limit: int, what: str) -> str:
    """limit: in bytes. what: the kind of file, for the message."""
    try:
        with path.open("rb") as file:
            if len(content := file.read(limit + 1)) > limit:
                raise InputError(f"{path}: is over the limit of {limit:,} bytes for {what}")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f'{path}: is not UTF-8 text; save it as "UTF-8" or "CSV UTF-8"') from None


def _hint(text: str, error: str) -> str:
    """The line itself is not shown, since it may hold a password."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    return next((f"; {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, line)), "")


def first_problem(error: ValidationError, unknown: str) -> str:
    """The key and the cause. unknown: the cause to give for a key that does not exist."""
    first = error.errors()[0]
    cause = unknown if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, first['loc']))}: {cause}" if first["loc"] else cause


def _merged(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    known = {setting_name(key): key for key in values}
    changes = {known.get(setting_name(key), key): each for key, each in changes.items()}
    both = {key: each for key, each in changes.items() if isinstance(each, dict) and isinstance(values.get(key), dict)}
    return values | changes | {key: _merged(values[key], each) for key, each in both.items()}
