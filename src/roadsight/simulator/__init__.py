"""Rendered drives: one renderer, and the scenes that it draws."""
