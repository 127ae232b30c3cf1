"""The parts of `scripts/train_sounds.py`."""
