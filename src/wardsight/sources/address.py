"""A stream's address is parsed as users type it, with a password that may hold any character."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

UNVERIFIED = "#unverified"
"""At the end of an address, this accepts any certificate."""

_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_PLAINLY_A_HOST = re.compile(
    r"""
    (?:[\w-]+(?:\.[\w-]+)+ | localhost | \[[0-9a-f:.]+\]) (?::\d+)? /   # a full name or IP address, and then a path
    | [\w-]+ /                                                          # a short name without a port, and then a path
    | [\w-]+ :\d+ /[^@?]* \?[^@]*=                                      # one with a port, a path and a query
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    """An address is split into the parts that a connection needs.

    login: the user and password as typed, with a colon between them, or nothing.
    rest: the host, port, path and query.
    verified: False if any certificate is to be accepted.
    """

    scheme: str
    login: str = field(repr=False)
    rest: str = field(repr=False)
    verified: bool

    @staticmethod
    def parse(location: str) -> Address:
        """Split an address. Its login ends at the last @, unless that plainly lies in the path or the query."""
        scheme, _, text = location.removesuffix(UNVERIFIED).partition("://")
        login, rest = "", text
        while "@" in rest and not _starts_with_host(rest, after_login=bool(login)):
            rest = rest.partition("@")[2]
            login = text[: -len(rest) - 1]
        return Address(scheme, login, rest, not location.endswith(UNVERIFIED))

    @property
    def credentials(self) -> tuple[str, str]:
        """These are the user and the password, with escapes such as %23 decoded."""
        user, _, password = self.login.partition(":")
        return unquote(user), unquote(password)

    @property
    def url(self) -> str:
        """This is the address with its login escaped, as FFmpeg needs it. Escapes that were typed stay as they are."""
        login = quote(re.sub(r"%(?![0-9a-fA-F]{2})", "%25", self.login), safe=":%", errors="surrogateescape")
        return f"{self.scheme}://{login}@{self.rest}" if login else self.url_without_login

    @property
    def url_without_login(self) -> str:
        """This may still hold a secret, in its query."""
        return f"{self.scheme}://{self.rest}"

    def spelling_hint(self, unauthorised: bool) -> str | None:
        """Say how to write the password, if a failure to connect could come from how it was read."""
        if unauthorised and _ESCAPE.search(self.login):
            return "a % and two digits in a password stand for one character, so write a real % as %25"
        if "@" in self.rest:
            return "in a password, write @ as %40, / as %2F, ? as %3F and # as %23"
        return None


def _starts_with_host(text: str, after_login: bool) -> bool:
    """Tell a host and a path from the start of a login, or from the rest of a password that holds an @."""
    if after_login and re.match(r"[\w-]+/(?![^@?]*\?[^@]*=)", text):  # as in the password p@ss/word
        return False
    return bool(_PLAINLY_A_HOST.match(text))
