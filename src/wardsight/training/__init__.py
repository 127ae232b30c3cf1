"""Data sets, the feature cache, augmentation, the training loop, calibration and classical estimators."""
