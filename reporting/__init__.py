"""Stored results to what people read."""
