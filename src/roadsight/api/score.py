"""Score drives for perceptual load."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

import pandas as pd

from roadsight.arguments import as_list, public, require_choice
from roadsight.errors import InputError, name_some, warn
from roadsight.load.archive.engines import Engine, LocalEngine
from roadsight.load.archive.locations import find_sources
from roadsight.load.archive.run import ScoredArchive, score_archive
from roadsight.load.archive.tracks import drive_tracks
from roadsight.load.archive.worker import Worker
from roadsight.load.model import LoadModel
from roadsight.load.route import add_positions, route_geojson
from roadsight.load.scoring import check_hop
from roadsight.load.summary import summarise_drives
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.folder import Folder
from roadsight.outputs.record import publish
from roadsight.recordings.gps.align import GpsLogs, GpsPaths
from roadsight.remote import absolute, is_remote
from roadsight.storage import PathLike
from roadsight.tables.writer import table_bytes


@public
def score(
    videos: PathLike | Iterable[PathLike],
    *,
    out: PathLike | None = None,
    model: PathLike | LoadModel = "starter",
    hop_s: float = 2.0,
    report: bool = True,
    parquet: bool = False,
    join: bool = False,
    gps: GpsPaths = None,
    gps_offset_s: float | None = None,
    engine: Literal["local", "ray"] = "local",
    address: str | None = None,
    device: str = "auto",
    synthetic: bool = False,
) -> pd.DataFrame:
    """Return `video,start_s,end_s,load,percentile,status`, a row for each window.

    `videos` are files, folders or s3:// URLs. With `out`, results are written there and a rerun
    does only what is missing. `join` makes one drive of a camera's consecutive files. A file that
    cannot be read is named in a warning and in `attrs["failures"]`; if none can, that is an error.
    `video` is a path below `attrs["folder"]`. `synthetic` marks the report as not of a real road.
    """
    check_hop(hop_s)
    files = find_sources(videos)
    logs = GpsLogs(gps, [file.location for file in files], gps_offset_s)
    if out is not None and not is_remote(out):
        check_output_folder(out, ["scores.csv", "drives.csv"], *as_list(gps))
    folder = None if out is None else Folder(absolute(out))
    worker = Worker(LoadModel.load(model, device=device), folder)
    with _engine(engine, address, worker, device) as running:
        archive = score_archive(files, worker.model, running, hop_s=hop_s, join=join)
    _report_problems(archive)
    tracks = drive_tracks(archive.drives, worker.open, logs)
    scores = archive.scores = add_positions(archive.scores, tracks)
    if folder is not None:
        drives = summarise_drives(scores)
        results = {"drives.csv": table_bytes(drives)}
        if report:
            from roadsight.api.score_report import build_report

            results["report.html"] = build_report(archive, drives, worker, synthetic=synthetic)
        if parquet:
            results["scores.parquet"] = scores.to_parquet(index=False)
        if "latitude" in scores:
            results["route.geojson"] = json.dumps(route_geojson(scores, tracks)).encode()
        if archive.failures:
            failures = pd.DataFrame(archive.failures.items(), columns=["video", "error"])
            results["failures.csv"] = table_bytes(failures)
        publish(folder.location, "score", results | {"scores.csv": table_bytes(scores)})
    shared = files[0].location.removesuffix(files[0].name)
    scores.attrs = {"failures": archive.failures, "folder": shared}
    return scores


@contextmanager
def _engine(name: str, address: str | None, worker: Worker, device: str) -> Iterator[Engine]:
    require_choice("engine", name, ("local", "ray"))
    if address and (name == "local" or worker.store is None):
        raise InputError("an address needs the ray engine, and an output that all nodes reach.")
    if name == "local":
        yield LocalEngine(worker)
        return
    from roadsight.load.archive.ray_engine import ray_engine

    with ExitStack() as stack:
        store = worker.store or Folder(stack.enter_context(tempfile.TemporaryDirectory()))
        yield stack.enter_context(ray_engine(worker.model, store, address, device))


def _report_problems(archive: ScoredArchive) -> None:
    if not archive.drives:
        raise InputError("\n".join(archive.failures.values()))
    messages = [*archive.failures.values(), *archive.damage()]
    if short := archive.scores["video"][archive.scores["status"] == "short"].tolist():
        messages.append(f"{name_some(short)}: shorter than a window, so given no load.")
    for message in messages:
        warn(message)
