"""Working under `ulimit`. When they reach it, native libraries hang or abort, and raise nothing."""

import os
import sys

from roadsight.core.devices import usable_cores
from roadsight.core.errors import RoadsightError

_LEAST_MB = {"RLIMIT_AS": 950, "RLIMIT_DATA": 450}
"""Below these, the libraries may reach the cap as they load."""
_AMPLE_MB_A_CORE = 1500
_M_ARENA_MAX = -8


def fit_under_memory_cap() -> None:
    """Call this before NumPy is imported."""
    if sys.platform != "linux":
        return
    import resource

    for name, least_mb in _LEAST_MB.items():
        cap_mb = resource.getrlimit(getattr(resource, name))[0] >> 20  # -1 if there is none
        if 0 <= cap_mb < least_mb:
            raise RoadsightError(
                f"memory is capped at {cap_mb} MB (see `ulimit -a`), and roadsight needs at least "
                f"{least_mb} MB."
            )
        if 0 <= cap_mb < _AMPLE_MB_A_CORE * usable_cores():
            _reserve_less()


def _reserve_less() -> None:
    """Each thread would reserve a heap or a buffer of its own, and use little of it."""
    import ctypes

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["MALLOC_ARENA_MAX"] = "1"  # only child processes still read this
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
