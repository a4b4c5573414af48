"""Letting a model drive the simulated road, so that its own mistakes change what it sees."""
