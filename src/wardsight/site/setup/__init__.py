"""This package changes a running site's settings, from the Set-up page or from an editor."""
