"""A running site: settings, cameras, the store, alerts, outputs and the dashboard."""
