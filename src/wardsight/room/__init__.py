"""From events to decisions."""
