"""Score drives for perceptual load."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import get_args

import pandas as pd

from roadsight.core import defaults
from roadsight.core.arguments import as_list, public, require_choice
from roadsight.core.errors import InputError, warn
from roadsight.core.file_systems import is_remote
from roadsight.core.storage import PathLike
from roadsight.gps.align import GpsPaths
from roadsight.load.model import LoadModel
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.folder import Folder
from roadsight.outputs.record import publish
from roadsight.recordings.open import Sources
from roadsight.scoring.columns import complete_windows
from roadsight.scoring.engines import Engine, local_engine
from roadsight.scoring.moments import read_footage
from roadsight.scoring.origin import Origin, RunNote
from roadsight.scoring.run import score_files
from roadsight.scoring.sources import SourceFile, find_sources, shared_folder
from roadsight.scoring.tracks import drive_gps
from roadsight.scoring.window import check_hop
from roadsight.scoring.worker import Worker


@public
def score(
    videos: Sources,
    *,
    out: PathLike | None = None,
    model: PathLike | LoadModel = defaults.MODEL,
    hop_s: float = defaults.HOP_S,
    report: bool = True,
    pictures: bool = True,
    blur: bool = True,
    parquet: bool = False,
    subtitles: bool = False,
    join: bool = False,
    frame_rate: float | None = None,
    gps: GpsPaths = None,
    gps_offset_s: float | None = None,
    engine: defaults.EngineName = defaults.ENGINE,
    address: str | None = None,
    device: str = defaults.DEVICE,
    synthetic: bool = False,
) -> pd.DataFrame:
    """Return `video,start_s,end_s,load,percentile,status,motion,tags,why`, a row for each window.

    A video that cannot be read, or a log in `gps` that cannot be used, is named in a warning and
    in `attrs["failures"]`. If no video can be read, that is an error.
    `video` is a path below `attrs["folder"]`, and `attrs["run"]` lets `view` and `clips` find it.

    Args:
        videos: files, folders, s3:// URLs or recordings.
        out: a folder or s3:// URL for the results. A rerun does only what is missing.
        model: a load model, its file, or `starter`.
        hop_s: seconds between windows.
        report, parquet, subtitles: whether `out` gets report.html, scores.parquet, and WebVTT.
        pictures: whether the report shows footage and positions.
        blur: whether faces and number plates in the report are made unreadable.
        join: make one drive of a camera's consecutive files.
        frame_rate: the rate at which frames were taken, for raw video, time-lapses and folders.
        gps: logs or folders of logs. By default the video's own GPS, or a log that is beside it.
        gps_offset_s: how far the log's clock is ahead of the video's.
        engine, address: `local`, or `ray` and perhaps the cluster to join.
        device: `auto`, `cpu`, `cuda` or `mps`.
        synthetic: mark the report as not of a real road.
    """
    check_hop(hop_s)
    videos = as_list(videos)
    files = find_sources(videos, frame_rate)
    with drive_gps(gps, videos, files, gps_offset_s) as logs:
        if out is not None and not is_remote(out):
            check_output_folder(out, ["scores.csv", "drives.csv"], *as_list(gps))
        worker = Worker(LoadModel.load(model, device=device), None if out is None else Folder(out))
        with _engine(engine, address, worker, files, device) as running:
            results = score_files(files, worker.model, running, logs, hop_s=hop_s, join=join)
        if not results.drives:
            raise InputError("\n".join(results.failures.values()))
        logs.place(results, worker.open)
    scores = complete_windows(results.windows, results.drives, results.tracks, join=join)
    results.windows = scores
    results.origin = Origin.of(files, results.drives, out, model, worker.model.fingerprint)
    for notice in results.notices():
        warn(notice)
    if out is not None:
        page = {}
        if report:
            from roadsight.reports.score import score_report

            footage = read_footage(results, worker, blur=blur) if pictures else None
            page["report.html"] = score_report(results, footage, synthetic=synthetic)
        publish(out, "score", page | results.files(parquet=parquet, subtitles=subtitles))
    run = RunNote(results.record.decode())
    scores.attrs = {"failures": results.failures, "folder": shared_folder(files), "run": run}
    return scores


@contextmanager
def _engine(
    name: str, address: str | None, worker: Worker, files: list[SourceFile], device: str
) -> Iterator[Engine]:
    require_choice("engine", name, get_args(defaults.EngineName))
    if address and (name == "local" or worker.store is None):
        raise InputError("an address needs the ray engine, and an output that all nodes reach.")
    if name == "local":
        with local_engine(worker, files, device) as local:
            yield local
        return
    from roadsight.scoring.ray_engine import ray_engine

    with ExitStack() as stack:
        store = worker.store or Folder(stack.enter_context(tempfile.TemporaryDirectory()))
        yield stack.enter_context(ray_engine(worker.model, store, address, device))
