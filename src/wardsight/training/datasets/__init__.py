"""Labelled samples, their splits and the feature cache."""
