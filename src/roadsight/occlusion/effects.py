"""The change in a model's output under each cuboid, computing nothing twice."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from roadsight.core.model import Floats, Pixels, VideoModel
from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.core.running import mean_outputs
from roadsight.features.base import Extractor
from roadsight.occlusion.cuboids import Cuboid, Grid

_BATCH_BYTES = 64 << 20

Rerun = Callable[[Sequence[Cuboid]], Floats]
"""Gives the output under each of several cuboids that differ only in their frames."""


@runtime_checkable
class PooledModel(Protocol):
    """A head on an extractor's features, so that parts a cuboid misses can be reused."""

    @property
    def extractor(self) -> Extractor: ...

    @property
    def head(self) -> Any: ...


def occlusion_effects(
    model: VideoModel, window: Pixels, output: str, grid: Grid
) -> tuple[float, Floats]:
    """Return the output, and by (time, row, column) how much hiding that place lowers it."""
    pooled = isinstance(model, PooledModel)
    rerun = _rerun_parts(model, window[:, 0]) if pooled else _rerun_whole(model, window, output)
    frame_sets = grid.frame_sets(model.spec)
    distinct = [frames for frames in dict.fromkeys(frame_sets) if frames]
    unhidden = float(rerun([Cuboid((), slice(0), slice(0))])[0])

    def at_place(rectangle: tuple[slice, slice]) -> list[float]:
        cuboids = [Cuboid(frames, *rectangle) for frames in distinct]
        found = dict(zip(distinct, rerun(cuboids), strict=True)) if cuboids else {}
        return [unhidden - found.get(frames, unhidden) for frames in frame_sets]

    rectangles = grid.rectangles(model.spec)
    workers = model.extractor.workers if isinstance(model, PooledModel) else 1
    columns = ordered_map(at_place, rectangles, workers)
    effects = list(tracked("Hiding regions", columns, len(rectangles)))
    return unhidden, np.array(effects).T.reshape(grid.shape)


def _rerun_whole(model: VideoModel, window: Pixels, output: str) -> Rerun:
    batch = max(1, _BATCH_BYTES // window.nbytes)

    def rerun(cuboids: Sequence[Cuboid]) -> Floats:
        parts = (cuboids[start : start + batch] for start in range(0, len(cuboids), batch))
        hidden = (np.stack([cuboid.hide(window) for cuboid in part]) for part in parts)
        outputs = np.concatenate([mean_outputs(model, windows) for windows in hidden])
        return outputs[:, model.outputs.index(output)]

    return rerun


def _rerun_parts(model: Any, window: Pixels) -> Rerun:
    extractor, read = model.extractor, range(model.spec.height)[model.extractor.rows_read]
    clean = [window[list(part.frames)] for part in extractor.parts]
    encoders = [
        extractor.encoder_near(part.kind, frames)
        for part, frames in zip(extractor.parts, clean, strict=True)
    ]
    clean_codes = [encode(frames[None])[0] for encode, frames in zip(encoders, clean, strict=True)]

    def part_codes(number: int, cuboids: Sequence[Cuboid]) -> list[Floats]:
        rows, columns = cuboids[0].rows, cuboids[0].columns
        if rows.stop <= read.start or rows.start >= read.stop:
            return [clean_codes[number]] * len(cuboids)
        frames = extractor.parts[number].frames
        touched = [
            tuple(at for at, frame in enumerate(frames) if frame in cuboid.frames)
            for cuboid in cuboids
        ]
        codes: dict[tuple[int, ...], Floats] = {(): clean_codes[number]}
        if changed := [within for within in dict.fromkeys(touched) if within]:
            hidden = [Cuboid(within, rows, columns).hide(clean[number]) for within in changed]
            codes.update(zip(changed, encoders[number](np.stack(hidden)), strict=True))
        return [codes[within] for within in touched]

    def rerun(cuboids: Sequence[Cuboid]) -> Floats:
        by_part = [part_codes(number, cuboids) for number in range(len(clean))]
        features = [extractor.pool(codes) for codes in zip(*by_part, strict=True)]
        return model.head.predict(np.stack(features))

    return rerun
