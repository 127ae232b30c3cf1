"""The fusers and the calibration are scikit-learn estimators, which know nothing of video."""
