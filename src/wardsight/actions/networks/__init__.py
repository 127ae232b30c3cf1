"""Torch modules and the training loop."""
