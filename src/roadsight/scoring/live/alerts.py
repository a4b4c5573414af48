"""Turning a noisy percentile into warnings that do not flicker."""

from roadsight.core.errors import InputError

_WINDOWS_TO_SWITCH = 2


class HighLoadAlert:
    """On at `threshold`, off below `threshold - hysteresis`, each after two windows in a row."""

    def __init__(self, threshold: float, hysteresis: float) -> None:
        if not 0 < threshold <= 100:
            raise InputError(f"the threshold is a percentile from 0 to 100, not {threshold}.")
        if not 0 <= hysteresis < threshold:
            raise InputError(
                f"the hysteresis, {hysteresis:g}, must be from 0 to below the threshold, "
                f"{threshold:g}. Give a lower --hysteresis."
            )
        self._on_at, self._off_below = threshold, threshold - hysteresis
        self._active, self._against = False, 0

    def update(self, percentile: float | None) -> str | None:
        """Return `start` or `end` when the state changes. A window with no load is not high."""
        limit = self._off_below if self._active else self._on_at
        high = percentile is not None and percentile >= limit
        self._against = self._against + 1 if high != self._active else 0
        if self._against < _WINDOWS_TO_SWITCH:
            return None
        self._active, self._against = high, 0
        return "start" if high else "end"

    def reset(self) -> str | None:
        """Return `end` if a warning was running."""
        was_active, self._active, self._against = self._active, False, 0
        return "end" if was_active else None
