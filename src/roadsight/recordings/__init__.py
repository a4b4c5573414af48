"""Lazy sources of timestamped frames and signals."""
