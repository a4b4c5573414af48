"""Scoring files in resumable pieces, on one machine or a cluster."""
