"""Feature selectors: scikit-learn estimators that know nothing of video."""
