"""Users' own networks as video models."""
