"""The `default` recipe: an always-on skeleton network and a gated appearance network, fused and calibrated."""
