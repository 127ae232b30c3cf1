"""This package serves the HTTP API and the dashboard. Its routes' docstrings appear in the OpenAPI file."""
