"""The errors that users are meant to see. Each message is one line that names the thing and the cause."""


class WardsightError(Exception):
    """A failure with a message fit to show as it stands. Commands exit with status 1."""


class InputError(WardsightError):
    """The user's input or options are wrong. Commands exit with status 2."""
