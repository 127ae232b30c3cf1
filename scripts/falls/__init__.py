"""These modules hold the steps of `train_falls.py`."""
