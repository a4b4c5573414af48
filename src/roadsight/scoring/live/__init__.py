"""Scoring a live source, with warnings as they happen."""
