"""The functions behind each command: they join computation, files and reports."""
