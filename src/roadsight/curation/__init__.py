"""Choosing which clips of a set of drives go into a study."""
