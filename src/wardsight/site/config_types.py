"""These are the types of values that several parts of a site's settings share."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import httpx
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
)

from wardsight.core.settings import setting_name
from wardsight.site.hours import Hours, parse_hours


def expand_variables(text: Any) -> Any:
    """Replace each `${NAME}` from the environment, escaped where it is an address's user or password."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise ValueError(f"the environment has no {found[1]}")
        before, after = text[: found.start()], text[found.end() :]
        is_host = before.endswith(("://", "@")) and after.startswith(("/", "?"))  # a recipient's @ may follow that
        in_credentials = "://" in before and "@" in after and not is_host
        return quote(os.environ[found[1]], safe="") if in_credentials else os.environ[found[1]]

    return re.sub(r"\$\{(\w+)\}", value, text) if isinstance(text, str) else text


def resolve_path(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path against the folder of the settings file."""
    if re.search(r"[\x00-\x1f]", str(path)):  # between double quotes, the \t of C:\temp is a tab
        raise ValueError("put a path with backslashes in single quotes")
    return Path((info.context or {}).get("folder", "")) / Path(str(path).replace("\\", "/")).expanduser()


def _check_http_url(typed: SecretStr) -> SecretStr:
    url = SecretStr(typed.get_secret_value().strip())
    try:
        parsed = httpx.URL(url.get_secret_value())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ValueError("give an address that starts with http:// or https://")
    return url


AlertKind = Literal["fall", "floor", "bed_exit", "offline", "trend", "storage", "fault", "notice", "test"]
TypedKind = Annotated[AlertKind, BeforeValidator(lambda given: setting_name(str(given)))]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Secret = Annotated[SecretStr, BeforeValidator(expand_variables)]
SecretUrl = Annotated[Secret, AfterValidator(_check_http_url)]
File = Annotated[Path, AfterValidator(resolve_path)]
Port = Annotated[int, Field(ge=1, le=65535)]
TypedHours = Annotated[Hours, PlainValidator(parse_hours), PlainSerializer(str), WithJsonSchema({"type": "string"})]
