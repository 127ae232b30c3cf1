"""This package holds what only training needs: data sets, the feature cache, augmentation, the loop and calibration."""
