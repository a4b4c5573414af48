"""What every other package shares: errors, types, files, devices and defaults."""
