"""The types and helpers that every other package shares: frames, people, events, labels and errors."""
