"""Prove a device: hold every fast path to a plain one in float32, and time the ratings."""
