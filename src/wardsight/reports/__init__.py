"""This package writes what a run leaves on disk: event tables, HTML reports and annotated video."""
