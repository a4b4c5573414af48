"""Fitting, evaluating and saving load models."""
