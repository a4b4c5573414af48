"""GPS that a camera keeps inside its video. A new format is a file here, listed in `read.py`."""
