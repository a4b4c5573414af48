"""How far a picture moves between two frames, against what interpolation can follow."""

import cv2
import numpy as np

from roadsight.core.model import Pixels

MOTION_LIMIT_SHARE = 1 / 8
"""Of the short side. By a sixth, the gain over blending is under 2 dB even on clean footage."""

_FLOW_SIZE = (256, 144)


def motion_px(first: Pixels, second: Pixels) -> float:
    """The distance in pixels that the fastest quarter of a (height, width, 3) picture exceeds."""
    before, after = (
        cv2.resize(
            cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), _FLOW_SIZE, interpolation=cv2.INTER_AREA
        )
        for frame in (first, second)
    )
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow = matcher.calc(before, after, None)[::4, ::4]  # type: ignore[call-overload]
    scale = np.array(first.shape[1::-1]) / _FLOW_SIZE
    return float(np.percentile(np.linalg.norm(flow * scale, axis=-1), 75))
