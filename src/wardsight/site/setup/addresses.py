"""This module limits the addresses that the Set-up page takes and shows.

Whoever may edit the settings file can already read the server's files and environment. A dashboard's admin cannot,
and must not come to through an address. Nor is any part of a stored address ever joined to a new one, so no stored
password can be sent to another host.
"""

import re
from pathlib import PureWindowsPath

from wardsight.core.errors import InputError
from wardsight.sources.source import KNOWN_SCHEMES, Source

SERVICES = (
    "discord", "gotify", "gotifys", "json", "jsons", "mailto", "mailtos", "matrix", "matrixs", "mmost", "mmosts",
    "ntfy", "ntfys", "opsgenie", "pagerduty", "pover", "signal", "signals", "slack", "tgram", "twilio", "vonage",
    "workflows",
)  # fmt: skip
"""These are the Apprise services that the page takes. Some others run programs on the server, or read its files."""
OPTIONS = (
    "auth", "bcc", "cc", "format", "from", "mode", "name", "pass", "priority", "region", "reply", "smtp", "sound",
    "tags", "to", "token", "topic", "user", "verify",
)  # fmt: skip
"""These are the options that it takes in such an address. Some others, such as `template`, name a file to send."""


def typed_source(text: str) -> str | int:
    """Return a stream's address or a webcam's number as the file is to hold it. Anything else raises `InputError`."""
    _refuse_variables(text := text.strip())
    if re.fullmatch(r"[0-9]{1,2}", text):
        return int(text)
    if (source := Source.at(text)).kind != "stream" or source.unknown_scheme:
        raise InputError(f"address: {KNOWN_SCHEMES}; a file can be named only in the settings file")
    return text


def typed_receiver(text: str) -> str:
    """Return a receiver's address, or raise `InputError` if only the settings file may give it."""
    _refuse_variables(text := text.strip())
    if text.partition("://")[0].lower() not in SERVICES:
        raise InputError(f"address: start with one of {', '.join(SERVICES)}; for other services, use the settings file")
    options = [option.partition("=")[0].lower() for option in re.split(r"[?&;]", text)[1:]]
    if not set(options) <= set(OPTIONS):  # it goes unnamed, since it may be a part of a password
        raise InputError(
            f"address: its options may be {', '.join(OPTIONS)}; for others, use the settings file."
            " In a password, write ? as %3F, & as %26 and ; as %3B"
        )
    return text


def _refuse_variables(text: str) -> None:
    if "${" in text:
        raise InputError("address: a ${NAME} can be written only in the settings file; in a password, write $ as %24")


def shown_source(written: str | int) -> str:
    """Return a source as the file has it, with no `${NAME}` filled in, and less its login, query and folder."""
    source = Source.at(written)
    return PureWindowsPath(source.name).name if source.kind == "file" else source.name


def shown_receiver(written: str) -> str:
    """Return the service of a receiver's address, since any other part of it may be secret."""
    found = re.match(r"\s*(\w+://|\$\{\w+\}\s*$)", written)
    return found[1] if found else ""
