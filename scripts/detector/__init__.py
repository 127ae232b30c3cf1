"""These modules distil the small person detector. `scripts/train_detector.py` runs them."""
