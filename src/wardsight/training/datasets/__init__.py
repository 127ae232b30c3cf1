"""This package reads labelled samples from tables and folders, checks them, and divides them into folds."""
