"""This package measures how far to trust a model, with protocols, metrics, cohorts and risk."""
