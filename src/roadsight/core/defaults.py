"""The defaults and choices that the command line and the Python API share.

This imports nothing, so that `--help` stays instant.
"""

from typing import Final, Literal

Device = Literal["auto", "cpu", "cuda", "mps"]
DEVICE: Final = "auto"
SEED = 0

MODEL = "starter"
HOP_S = 2.0
EngineName = Literal["local", "ray"]
ENGINE: Final = "local"
DEMO_FOLDER = "roadsight-demo"
HIGH_PERCENTILE = 80
LIVE_HOP_S = 0.5
HYSTERESIS = 10
STALL_S = 2.0

PAPER_GRID = (20, 20, 15)
PAPER_BOX = (150, 150, 15)

Strategy = Literal["auto", "location", "even", "extremes", "spread"]
STRATEGY: Final = "auto"
CLIPS_BY_LOAD = 40
MIN_SPEED_MPH = 5.0
COUNTER = "scene"

Pairing = Literal["active", "random"]
PAIRING: Final = "active"
PAIRS_PER_RATER = 200
HOST = "127.0.0.1"
PORT = 8000

Method = Literal["converged", "online"]
METHOD: Final = "converged"

FEATURES = "scene"
RegressorName = Literal["ridge", "svr"]
REGRESSOR: Final = "ridge"
TRIALS = 500
SplitName = Literal["grouped", "drive", "location", "source", "random", "paper"]
SPLIT: Final = "grouped"
FOLDS = 5
Scale = Literal["auto", "same", "own"]
SCALE: Final = "auto"

SIMULATED_MINUTES = 5.0
Architecture = Literal["squeezenet", "early"]
NETWORK: Final = "squeezenet"
PROBED_WINDOWS = 60
SPEEDS = (0.25, 0.5, 2.0, 3.0)
