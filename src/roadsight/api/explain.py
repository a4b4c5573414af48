"""Show which regions of a window cause a model's output."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from roadsight.api.models import model_name, open_model
from roadsight.core import defaults
from roadsight.core.arguments import public
from roadsight.core.errors import InputError
from roadsight.core.model import VideoModel
from roadsight.core.storage import PathLike, json_bytes
from roadsight.features.windows import window_frames
from roadsight.gps.align import require_real_time
from roadsight.load.model import LoadModel
from roadsight.occlusion.cuboids import Triple, even_grid
from roadsight.occlusion.explanation import Explanation, explain_window, window_start_s
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.record import publish
from roadsight.privacy.blur import blurred_clip
from roadsight.recordings.base import Recording
from roadsight.recordings.open import Source, open_recording
from roadsight.recordings.writer import encode_video
from roadsight.reports.heat import colour_limit, overlay, with_legend
from roadsight.reports.page import figure_png
from roadsight.scoring.summary import reasons
from roadsight.scoring.window import WindowScorer, is_too_short


@public
def explain(
    video: Source,
    *,
    at_s: float,
    out: PathLike | None = None,
    model: PathLike | VideoModel = defaults.MODEL,
    output: str | None = None,
    exact: bool = False,
    grid: Triple = defaults.PAPER_GRID,
    box: Triple = defaults.PAPER_BOX,
    blur: bool = True,
    frame_rate: float | None = None,
    device: str = defaults.DEVICE,
) -> Explanation:
    """Map which regions cause a window's output. The result's `map` is (time, height, width).

    Args:
        video, at_s: a video, photo, log or recording, and when the window starts.
        out: a folder for strip.png, overlay.mp4, map.npy and map.json.
        model, output: any model that `probe` takes, and which output; by default its first.
        exact: use the whole grid, not a coarser one.
        grid, box: positions and the box's size, across, down and in time, in a 640 x 512 x 60 clip.
        frame_rate: the rate at which frames were taken, for raw video, time-lapses and folders.
        blur: whether faces and number plates are made unreadable.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, ["overlay.mp4", "strip.png"], video)
    positions = even_grid(grid, box)
    recording = open_recording(video, frame_rate)
    opened = open_model(model, device=device)
    why = _why(recording, opened, at_s)
    result = explain_window(opened, recording, at_s, positions, exact=exact, output=output)
    result = replace(result, why=why)
    if out is not None:
        _write(Path(out), result, recording, model_name(model), blur)
    return result


def _why(recording: Recording, model: VideoModel, at_s: float) -> str:
    """The window's reasons in words. A window that gets no score gets no map."""
    spec = model.spec
    require_real_time(recording)
    if is_too_short(recording.duration_s, spec.duration_s) and not recording.is_still:
        raise InputError(
            f"{recording.name}: it lasts {recording.duration_s:g} s, and the model reads "
            f"{spec.duration_s:g} s."
        )
    if not isinstance(model, LoadModel):
        return ""
    frames = next(window_frames(recording, spec, [window_start_s(recording, spec, at_s)]))
    reading = WindowScorer(model, is_still=recording.is_still)(frames)
    if reading.load is None:
        raise InputError(f"{recording.name}: the window at {at_s:g} s is {reading.status}.")
    return reasons(vars(reading))


def _write(folder: Path, result: Explanation, recording: Recording, model: str, blur: bool) -> None:
    from roadsight.reports.strip import strip_figure, strongest_frames

    count, height, width = result.shape
    times_s = result.frame_times_s(count)
    frames = recording.read(times_s, (height, width)).pixels[:, 0]
    rate = count / result.duration_s
    if blur:
        frames = blurred_clip(frames, rate)
    limit = colour_limit(result.effects)
    tinted = overlay(frames, result.map, limit)
    caption = f"{result.method} map. Orange: hiding it lowers {result.output}; blue: raises it."
    title = f"{recording.name}: {result.output} {result.value:.3g} ({result.method} occlusion map)"
    title = "\n".join(filter(None, [title, result.why.capitalize()]))
    shown = strongest_frames(result.map)
    strip = strip_figure(
        frames[shown], tinted[shown], times_s[shown], limit=limit, title=title, output=result.output
    )
    array = io.BytesIO()
    np.save(array, result.map)
    files = {
        "map.npy": array.getvalue(),
        "overlay.mp4": encode_video(with_legend(tinted, limit, caption), frame_rate=rate, crf=20),
        "strip.png": figure_png(strip),
    }
    details = {
        "video": recording.name,
        "model": model,
        "output": result.output,
        "value": result.value,
        "why": result.why,
        "method": result.method,
        "start_s": result.start_s,
        "end_s": result.start_s + result.duration_s,
        "positions": result.grid.shape[::-1],
        "box_share_of_window": [min(share, 1) for share in result.grid.box[::-1]],
    }
    publish(folder, "explain", files | {"map.json": json_bytes(details)})
