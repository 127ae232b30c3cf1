"""Streams, webhooks and MQTT all trust the same certificate authorities.

They are those of the system's store, where a hospital installs its own, and certifi's public ones. A file that is named
in `SSL_CERT_FILE` replaces both.
"""

import os
import re
import socket
import ssl
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import certifi

from wardsight.core.errors import InputError, listed

SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
"""Debian, Red Hat and macOS keep their stores here, where a Python that brings its own OpenSSL may not look."""

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")
# These are OpenSSL's codes for why a certificate was refused.
_OUT_OF_DATE = (9, 10)
_WRONG_NAME = (62, 64)


def trust_file() -> str:
    """Return the path of one PEM file that holds every trusted authority, which is the form that FFmpeg takes."""
    if named := os.environ.get("SSL_CERT_FILE"):
        return named
    folders = os.environ.get("SSL_CERT_DIR") or ssl.get_default_verify_paths().openssl_capath
    if not Path(_bundle(folders).name).exists():  # the system clears old temporary files, even of a running service
        _bundle.cache_clear()
    return _bundle(folders).name


def trust_context() -> ssl.SSLContext:
    """Return a client's TLS context that trusts the authorities of `trust_file`, and checks the server's name."""
    try:
        return ssl.create_default_context(cafile=trust_file())
    except OSError:
        raise InputError(f"SSL_CERT_FILE: {trust_file()} is missing, or is no certificate") from None


@cache
def _bundle(folders: str) -> IO[str]:
    """Gather the authorities into a temporary file. folders: as `SSL_CERT_DIR` lists them."""
    # On Windows, this reads the system's store.
    certificates = list(map(ssl.DER_cert_to_PEM_cert, ssl.create_default_context().get_ca_certs(binary_form=True)))
    files = [Path(file) for file in (certifi.where(), *SYSTEM_BUNDLES)]
    files += [file for folder in folders.split(os.pathsep) if folder for file in Path(folder).glob("*.[0-9]")]
    for file in files:
        with suppress(OSError):
            certificates += _PEM.findall(file.read_text(errors="replace"))
    bundle = tempfile.NamedTemporaryFile("w", prefix="wardsight-", suffix=".pem")  # noqa: SIM115 - kept until exit
    bundle.write("\n".join(dict.fromkeys(certificate.strip() for certificate in certificates)))
    bundle.flush()
    return bundle


def refusal(error: ssl.SSLCertVerificationError, setting: str = "SSL_CERT_FILE") -> str:
    """Say why a certificate was refused, and what to do. setting: where the user can name a file to trust."""
    if error.verify_code in _WRONG_NAME:
        return "its certificate is for another name or IP address; connect by a name that the certificate holds"
    if error.verify_code in _OUT_OF_DATE:
        return "its certificate has expired or is not valid yet; renew it, or set the clock right"
    return f"its certificate is not trusted; add its authority to the system's store, or name it in {setting}"


def certificate_problem(host: str, port: int, timeout: float) -> str | None:
    """Say what is wrong with a server's certificate, or return None if nothing is. Only handshakes are sent.

    A wrong name comes first, since trusting such a certificate would not help.
    """
    try:
        _handshake(trust_context(), host, port, timeout)
    except ssl.SSLCertVerificationError as error:
        return _wrong_name(host, port, timeout) or refusal(error)
    except OSError:
        pass
    return None


def _wrong_name(host: str, port: int, timeout: float) -> str | None:
    """Take the server's certificate on trust, and say so if it would still be refused for its name."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    with suppress(OSError):
        context.load_verify_locations(cadata=ssl.get_server_certificate((host, port), timeout=timeout))
        try:
            _handshake(context, host, port, timeout)
        except ssl.SSLCertVerificationError as error:
            if error.verify_code in _WRONG_NAME:
                context.check_hostname = False
                names = listed(_names_in(_handshake(context, host, port, timeout)), 3) or "no name"
                return (
                    f"its certificate is for {names}, and not for {host}; "
                    f"give it a certificate that holds {host}, or connect by a name that this one holds"
                )
    return None


def _handshake(context: ssl.SSLContext, host: str, port: int, timeout: float) -> dict[str, Any]:
    """Return the fields of the server's certificate."""
    with (
        socket.create_connection((host, port), timeout) as plain,
        context.wrap_socket(plain, server_hostname=host) as secure,
    ):
        return secure.getpeercert() or {}


def _names_in(certificate: dict[str, Any]) -> list[str]:
    alternative = [name for kind, name in certificate.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    common = [name for part in certificate.get("subject", ()) for kind, name in part if kind == "commonName"]
    return [name[:80] for name in alternative or common if name.isprintable()]
