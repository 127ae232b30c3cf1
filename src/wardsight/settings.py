"""Settings that users type: checked against a model, with errors that name the key."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from wardsight.errors import InputError

MAX_BYTES = 1 << 20


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


M = TypeVar("M", bound=Strict)


def read_settings(model: type[M], *paths: Path) -> M:
    """From TOML files, of which each later one overrides the values that it gives."""
    values: dict[str, Any] = {}
    for path in paths:
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: is over the limit of {MAX_BYTES:,} bytes for settings")
            values = _merged(values, tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise InputError(f"{path}: is not UTF-8 text") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path}: is not valid TOML: {error}") from None
    try:
        return model.model_validate(values, context={"folder": paths[-1].parent})
    except ValidationError as error:
        raise InputError(f"{paths[-1]}: {first_problem(error, 'no such setting')}") from None


def first_problem(error: ValidationError, unknown: str) -> str:
    """The key and the cause. unknown: the cause to give for a key that does not exist."""
    first = error.errors()[0]
    cause = unknown if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, first['loc']))}: {cause}" if first["loc"] else cause


def _merged(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = {key: each for key, each in changes.items() if isinstance(each, dict) and isinstance(values.get(key), dict)}
    return values | changes | {key: _merged(values[key], each) for key, each in both.items()}
