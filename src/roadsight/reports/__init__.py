"""Figures and HTML pages, made from plain result tables."""
