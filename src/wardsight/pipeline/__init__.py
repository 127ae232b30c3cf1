"""Tracks and a model to events, for one source or many."""
