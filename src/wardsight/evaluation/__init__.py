"""How far to trust a model: protocols, metrics, cohorts, risk and trust."""
