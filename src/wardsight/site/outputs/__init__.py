"""This package sends messages over MQTT and to webhooks. Both deliver from the store, at least once."""
