"""The feature selectors are scikit-learn estimators, which know nothing of video."""
