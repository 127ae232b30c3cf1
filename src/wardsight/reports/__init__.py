"""What a run leaves on disk: event tables, the HTML report, annotated video."""
