"""Extractors that turn a window of video into a vector."""
