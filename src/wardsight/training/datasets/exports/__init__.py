"""The exports of CVAT and Label Studio are read as the rows that a table of labels would have."""
