"""This module reads a site's settings file, and replaces it whole or not at all."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import tomlkit

from wardsight.core.errors import InputError
from wardsight.core.files import atomic_write
from wardsight.core.settings import MAX_BYTES, parse_settings, read_text
from wardsight.site.config import SiteConfig

SAMPLE = Path(__file__).parents[2] / "builtin" / "site.toml"
SAMPLE_TRACKS = SAMPLE.with_name("sample.tracks")
SAMPLE_DATA = Path("runs/sample-site")


class SettingsFile:
    """A SettingsFile is the file of a running site.

    path: by default it is the sample site's, in that site's data folder. It holds the sample until it is first written.
    is_default: True if no path was given.
    """

    def __init__(self, path: Path | None) -> None:
        self.path, self.is_default = path or SAMPLE_DATA / SAMPLE.name, path is None

    def read(self) -> str:
        """Return its text, or raise `InputError`."""
        if self.is_default and not self.path.exists():
            source = tomlkit.string(str(SAMPLE_TRACKS)).as_string()
            return 'data = "."\n' + SAMPLE.read_text().replace(f'"{SAMPLE_TRACKS.name}"', source)
        return read_text(self.path, MAX_BYTES, "settings")

    def parse(self, text: str) -> SiteConfig:
        """Return the settings that it would hold with this text, or raise `InputError`."""
        return parse_settings(SiteConfig, text, self.path)

    def write(self, text: str) -> None:
        """Replace it, with its permissions and any link to it kept. A new one is for its owner alone."""
        if len(content := text.encode()) > MAX_BYTES:
            raise InputError(f"{self.path}: would be over the limit of {MAX_BYTES:,} bytes for settings")
        target = self.path.resolve()
        earlier = target.stat() if target.exists() else None
        if earlier and not (earlier.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise InputError(f"{self.path}: is read-only, so it can only be changed on the server")
        try:
            with atomic_write(target) as scratch:
                scratch.touch(0o600)
                with scratch.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                if earlier:
                    _copy_permissions(earlier, scratch)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None


def _copy_permissions(earlier: os.stat_result, path: Path) -> None:
    now = path.stat()
    with suppress(PermissionError):  # only root may give a file away
        if now.st_gid != earlier.st_gid:
            os.chown(path, -1, earlier.st_gid)
        if now.st_uid != earlier.st_uid:
            os.chown(path, earlier.st_uid, -1)
    other_group = path.stat().st_gid != earlier.st_gid
    path.chmod(stat.S_IMODE(earlier.st_mode) & ~(stat.S_IRWXG if other_group else 0))
