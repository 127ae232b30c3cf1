"""This package gets weights, and runs networks with OpenVINO, on CUDA or on a Ray cluster."""
