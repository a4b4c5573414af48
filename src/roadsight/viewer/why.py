"""The occlusion map of a window, as a clip. The model is opened when first needed."""

import threading
from functools import cached_property

from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike
from roadsight.load.model import LoadModel
from roadsight.occlusion.cuboids import even_grid
from roadsight.occlusion.explanation import explain_window
from roadsight.privacy.blur import blurred_clip
from roadsight.recordings.base import Recording
from roadsight.recordings.writer import encode_video
from roadsight.reports.heat import colour_limit, overlay

_RATE, _SIDE = 15, 640


class Explainer:
    def __init__(self, model: PathLike | LoadModel | None, device: str) -> None:
        self._source, self._device = model, device
        self._lock = threading.Lock()

    @cached_property
    def model(self) -> LoadModel:
        if self._source is None:
            raise InputError("these results do not say where their model is; give it with --model.")
        return LoadModel.load(self._source, device=self._device)

    def clip(self, drive: Recording, start_s: float) -> bytes:
        with self._lock:  # one map uses every core
            why = explain_window(self.model, drive, start_s, even_grid(), exact=False)
        count, size = round(why.duration_s * _RATE), drive.size_within(_SIDE)
        frames = blurred_clip(drive.read(why.frame_times_s(count), size).pixels[:, 0], _RATE)
        tinted = overlay(frames, why.resampled((count, *size)), colour_limit(why.effects))
        return encode_video(tinted, frame_rate=_RATE, crf=22)
