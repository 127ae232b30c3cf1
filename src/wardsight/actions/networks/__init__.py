"""This package holds the recipes' torch modules, and runs them once they are trained."""
