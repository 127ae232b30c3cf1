"""This package holds the types and helpers that all others share: frames, people, events, labels and errors."""
