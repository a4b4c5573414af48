"""Reading results back from the folder that `score` wrote."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from roadsight.core.errors import InputError
from roadsight.core.file_systems import is_remote
from roadsight.core.storage import PathLike
from roadsight.scoring.origin import RUN_FILE, read_run_record
from roadsight.scoring.results import Results
from roadsight.tables.reader import TableSource, read_table
from roadsight.tables.writer import FORMULA_START

_BLOCK_BYTES = 4 << 20
_NEEDED = ["video", "start_s", "end_s", "load", "percentile", "status"]
_NUMBERS = ["start_s", "end_s", "load", "percentile", "file_start_s"]
_NUMBERS += ["latitude", "longitude", "speed_kmh"]
_TEXTS = ["video", "status", "motion", "tags", "why", "file"]
_TIMES = {"time_utc": pa.timestamp("ms", "UTC"), "time_camera": pa.timestamp("ms")}


def read_results(source: TableSource) -> Results:
    """Open a folder of results, its table of scores, or the data frame that `score` returned.

    Text columns are categories and times have no zone. Rows are in order within each drive.
    """
    if isinstance(source, pd.DataFrame):
        origin, card, quantiles = read_run_record(source.attrs.get("run"), 'attrs["run"]')
        origin = replace(origin, folders=[folder] if (folder := source.attrs.get("folder")) else [])
        return Results(card, np.array(quantiles), _in_order(_read_any(source)), origin=origin)
    path = _table_path(source)
    run = path.with_name(RUN_FILE)
    origin, card, quantiles = read_run_record(run.read_bytes() if run.is_file() else None, run)
    windows = _read_as_written(path)
    windows = _in_order(_read_any(path) if windows is None else windows)
    return Results(card, np.array(quantiles), windows, origin=origin, folder=path.absolute().parent)


def _table_path(source: PathLike) -> Path:
    if is_remote(source):
        raise InputError(f"{source}: copy the results to this machine first.")
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    if path.is_dir() and not (path / "scores.csv").is_file():
        raise InputError(f"{path}: it holds no scores.csv. Give a folder that `score` wrote.")
    return path / "scores.csv" if path.is_dir() else path


def _read_as_written(path: Path) -> pd.DataFrame | None:
    """Many times quicker than the general reader, but None if another program saved the file."""
    with path.open(encoding="utf-8", errors="replace") as file:
        header = file.readline(4096).strip().split(",")
    if header[: len(_NEEDED)] != _NEEDED:
        return None
    types = dict.fromkeys(_NUMBERS, pa.float64()) | _TIMES
    types |= dict.fromkeys(_TEXTS, pa.dictionary(pa.int32(), pa.string()))
    wanted = [name for name in types if name in header]
    try:
        with path.open("rb") as data:
            table = csv.read_csv(
                data,
                read_options=csv.ReadOptions(block_size=_BLOCK_BYTES),
                convert_options=csv.ConvertOptions(column_types=types, include_columns=wanted),
            )
    except pa.ArrowInvalid:
        return None
    windows = table.to_pandas(split_blocks=True, self_destruct=True)
    del table
    pa.default_memory_pool().release_unused()
    if not _is_whole(windows):
        return None
    for name in {"video", "file"} & set(wanted):
        names = windows[name].cat.categories.str.replace(
            f"^'('*{FORMULA_START})", r"\1", regex=True
        )
        windows[name] = windows[name].cat.rename_categories(names)
    if "time_utc" in windows:
        windows["time_utc"] = windows["time_utc"].dt.tz_localize(None)
    return windows


def _is_whole(windows: pd.DataFrame) -> bool:
    """If not, the general reader names the line that is at fault."""
    return bool(
        len(windows)
        and not any(np.isinf(windows[name]).any() for name in _NUMBERS if name in windows)
        and not any(windows[name].hasnans for name in ("start_s", "end_s"))
        and not any("" in windows[name].cat.categories for name in ("video", "status"))
    )


def _read_any(source: TableSource) -> pd.DataFrame:
    table = read_table(source, _NEEDED)
    columns: dict[str, object] = {}
    for name in filter(table.has, _NUMBERS):
        columns[name] = table.numbers(name, allow_empty=name not in ("start_s", "end_s"))
    for name in filter(table.has, _TEXTS):
        cells = table.text(name, allow_empty=name not in _NEEDED).to_numpy()
        columns[name] = pd.Categorical(cells, pd.unique(cells))
    for name in filter(table.has, _TIMES):
        cells = table.text(name, allow_empty=True).to_numpy()
        times = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
        columns[name] = times.tz_localize(None)
    return pd.DataFrame(columns)


def _in_order(windows: pd.DataFrame) -> pd.DataFrame:
    """A spreadsheet may have sorted them by load."""
    drives, starts_s = np.diff(windows["video"].cat.codes), np.diff(windows["start_s"])
    if ((drives > 0) | ((drives == 0) & (starts_s >= 0))).all():
        return windows
    return windows.sort_values(["video", "start_s"], ignore_index=True)
