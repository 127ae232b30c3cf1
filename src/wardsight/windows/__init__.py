"""What a model sees: a person's poses and crops over a few seconds."""
