"""The probe's report page."""

import cv2
import numpy as np
import pandas as pd

from roadsight.core.model import Pixels
from roadsight.probing.classes import CLASSES, MOTOR_LIKE, STEER_LIKE
from roadsight.probing.fields import ReceptiveField
from roadsight.probing.result import ProbeResult
from roadsight.probing.selection import SETS
from roadsight.probing.silencing import RANDOM_DRAWS
from roadsight.probing.verdicts import FLOW, VARIANCE
from roadsight.reports.media import video_uri
from roadsight.reports.page import data_uri, figure_uri, render_page
from roadsight.reports.probe_figures import scatter_figure, units_figure

MAX_PLOTTED_OUTPUTS = 12
_ANIMATION_WIDTH, _FIELD_WIDTH, _GAP = 512, 96, 4
_OWN_OUTPUT = {"steer": STEER_LIKE, "throttle": MOTOR_LIKE, "motor": MOTOR_LIKE}
_OWN_CUE = {STEER_LIKE: FLOW, MOTOR_LIKE: VARIANCE}


def probe_report(
    result: ProbeResult,
    model_name: str,
) -> bytes:
    responses, slopes, units = result.responses, result.slopes, result.units
    plots = {
        name: figure_uri(
            scatter_figure(responses[responses["output"] == name], slopes[slopes["output"] == name])
        )
        for name in list(result.verdicts)[:MAX_PLOTTED_OUTPUTS]
    }
    hidden = units[units["hidden"].astype(bool)]
    silencing = result.silencing.to_dict("records")
    classes = units.set_index(["layer", "channel"])["class"]
    return render_page(
        "probe.html",
        model=model_name,
        result=result,
        plots=plots,
        labels=_labels(result.windows),
        motion_px=result.windows["motion_px"].dropna().tolist(),
        examples={str(name): _animation(clip) for name, clip in result.examples.items()},
        slopes=slopes.to_dict("records"),
        units_plot=figure_uri(units_figure(units, result.layers)) if len(units) else None,
        class_counts={name: int((hidden["class"] == name).sum()) for name in CLASSES},
        silencing=[
            row | {"own": _is_own(result, row["group"], row["output"])} for row in silencing
        ],
        random_draws=RANDOM_DRAWS,
        fields=[_field(one, classes.get((one.layer, one.channel))) for one in result.fields],
    )


def _labels(windows: pd.DataFrame) -> dict[str, pd.Series]:
    """How many windows of each label each set has."""
    labelled = windows[windows["label"] != "unlabelled"]
    return {
        name: labelled.loc[labelled["set"].isin([name, "both"]), "label"]
        .value_counts()
        .sort_index()
        for name in SETS
    }


def _is_own(result: ProbeResult, group: str, output: str) -> bool:
    """A control belongs to the group named after it; another output, to that of its cue."""
    if output in _OWN_OUTPUT:
        return _OWN_OUTPUT[output] == group
    return _OWN_CUE[group] in result.verdicts[output].rests_on


def _field(field: ReceptiveField, unit_class: str | None) -> dict[str, object]:
    frames = _enlarged(field.pixels, _FIELD_WIDTH, cv2.INTER_NEAREST)
    padded = np.pad(frames, [(0, 0), (0, 0), (0, _GAP), (0, _GAP), (0, 0)], constant_values=255)
    sheet = np.vstack([np.hstack(list(camera)) for camera in padded.swapaxes(0, 1)])
    png = cv2.imencode(".png", sheet[..., ::-1])[1].tobytes()
    return {
        "name": f"{field.layer}:{field.channel}",
        "unit_class": unit_class,
        "size": "{} x {}".format(*field.pixels.shape[2:4]),
        "sheet": data_uri(png, "image/png"),
        "animation": _video(np.concatenate(list(padded.swapaxes(0, 1)), axis=1)),
    }


def _animation(clip: Pixels) -> str:
    """The cameras side by side."""
    frames = _enlarged(clip, _ANIMATION_WIDTH // clip.shape[1], cv2.INTER_LINEAR)
    return _video(np.concatenate(list(frames.swapaxes(0, 1)), axis=2))


def _video(frames: Pixels) -> str:
    rate = min(10, max(2, len(frames)))
    return video_uri(frames, frame_rate=rate, crf=22)


def _enlarged(clip: Pixels, width: int, interpolation: int) -> Pixels:
    size = width, int(np.clip(round(width * clip.shape[2] / clip.shape[3]), 2, 2 * width))
    return np.array(
        [[cv2.resize(one, size, interpolation=interpolation) for one in frame] for frame in clip]
    )
