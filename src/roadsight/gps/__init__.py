"""GPS logs: reading them, repairing them and putting them on a video's clock."""
