"""MQTT and webhooks. Both deliver from the store, at least once."""
