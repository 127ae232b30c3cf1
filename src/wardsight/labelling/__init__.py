"""The labelling page plays a folder's clips, proposes the model's events, and keeps the table of labels."""
