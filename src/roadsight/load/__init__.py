"""Fitting, storing and applying load models."""
