"""wardsight"""
