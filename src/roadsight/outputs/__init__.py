"""Where results go: checked before the work, and written without losing anything."""
