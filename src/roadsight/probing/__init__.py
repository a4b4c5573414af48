"""Controlled changes to speed, frame order and stereo, and how a model responds."""
