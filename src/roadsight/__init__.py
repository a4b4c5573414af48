"""How much attention a road demands, and what a driving network sees."""

import os

import lazy_loader

__version__ = "0.3.0"

# These libraries report to their makers by default, and read the switch only as they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# The names in __init__.pyi load on first use, so that the import and `--help` stay instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
