"""This package reads files, streams and webcams as timed, upright frames, and says how usable they are."""
