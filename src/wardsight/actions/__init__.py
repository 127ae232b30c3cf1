"""This package recognises actions in people's tracks: it holds the model contract, bouts and the recogniser."""
