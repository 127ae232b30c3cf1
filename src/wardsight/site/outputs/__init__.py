"""This package sends messages to people, an MQTT broker and webhooks, each at least once."""
