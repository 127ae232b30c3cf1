"""Pretrained weights, and the engine that runs networks."""
