"""These modules build the pretrained networks from their stored tensors, with OpenVINO's operations and no torch."""
