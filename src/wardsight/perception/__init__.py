"""This package finds people in frames, reads their poses and tracks them."""
