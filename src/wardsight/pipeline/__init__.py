"""The pipeline turns a source into one stream of observations, which every command reads."""
