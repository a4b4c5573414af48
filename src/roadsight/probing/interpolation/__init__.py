"""Frames between frames, by moving the phase of a steerable pyramid."""
