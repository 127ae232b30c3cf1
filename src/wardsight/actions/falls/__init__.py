"""This package finds falls: a descent in someone's track, after which they are on the floor."""
