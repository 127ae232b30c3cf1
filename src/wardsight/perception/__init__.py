"""Detector, pose, tracker, motion regions and the track file."""
