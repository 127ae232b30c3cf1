"""Frames and pictures from files, streams and webcams."""
