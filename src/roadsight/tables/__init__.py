"""The one reader and the one writer for users' tables."""
