"""Fusers and calibration: scikit-learn estimators that know nothing of video."""
