"""This package turns poses, crops and pictures into the features that the recipes' models read."""
