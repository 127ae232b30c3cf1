"""Sound passes between stages as mono float32 samples from -1 to 1."""

RATE = 16_000
"""The samples in a second."""
