"""Arguments, messages and exit codes.

A command's parameters have the names of its function's, and go to it whole as `**locals()`.
"""
