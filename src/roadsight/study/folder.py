"""Making a study's folder and adding clips to it."""

import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from roadsight.core.arguments import as_list
from roadsight.core.defaults import Pairing
from roadsight.core.devices import usable_cores
from roadsight.core.errors import InputError, name_some
from roadsight.core.progress import progress
from roadsight.core.storage import PathLike, file_digest
from roadsight.recordings.clip_folders import CLIP_LIST, Clips, by_item, read_clip_lists
from roadsight.recordings.find import find_media
from roadsight.study.database import Database, create_database, is_study
from roadsight.study.media import copy_for_browsers
from roadsight.study.new_folder import new_folder
from roadsight.study.results import CLIPS_FOLDER, counted_judgements, missing_clips, read_votes
from roadsight.study.settings import write_default_settings
from roadsight.tables.writer import write_table

MAX_CLIPS = 100_000


@dataclass
class Intake:
    """What became of each clip offered to a study."""

    added: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """Why each unusable file was left out."""


def training_data(folder: PathLike) -> tuple[Path, pd.DataFrame]:
    """Return the folder of clips, and the judgements without practice, checks or the excluded."""
    with Database(Path(folder)) as database:
        judgements = counted_judgements(read_votes(database))
    if judgements.empty:
        raise InputError(
            f"{folder}: the study has no judgements yet, other than of excluded raters."
        )
    return Path(folder) / CLIPS_FOLDER, judgements


def create_folder(
    folder: Path, clips: Clips, *, pairing: Pairing, pairs_per_rater: int, blur: bool
) -> Intake:
    if is_study(folder):
        raise InputError(f"{folder}: there is a study here already; `study add` adds clips to it.")
    clips = as_list(clips)
    with new_folder(folder, "a new study") as scratch:
        sources = _sources_by_item(clips, folder)
        write_default_settings(scratch, pairing=pairing, pairs_per_rater=pairs_per_rater)
        create_database(scratch)
        intake = _take_in(scratch, clips, sources, blur)
        if len(intake.added) < 2:
            why = "".join(f" {failure}" for failure in intake.failures[:3])
            raise InputError(f"a study needs two usable clips, and found {len(intake.added)}.{why}")
    return intake


def add_clips(folder: Path, clips: Clips, *, blur: bool) -> Intake:
    """Add clips one at a time, so that an interrupted run can be repeated."""
    clips = as_list(clips)
    return _take_in(folder, clips, _sources_by_item(clips, folder), blur)


def _take_in(folder: Path, clips: list[PathLike], sources: dict[str, Path], blur: bool) -> Intake:
    intake = Intake()
    with Database(folder) as database:
        digests = dict(map(tuple, database.rows("SELECT item, source_digest FROM clips")))
        lost = missing_clips(database)
        spellings = {item.casefold(): item for item in digests}
        if len(digests.keys() | sources.keys()) > MAX_CLIPS:
            raise InputError(f"a study holds at most {MAX_CLIPS:,} clips.")
        origins = read_clip_lists([folder / CLIPS_FOLDER, *clips], sources)

        def prepare(item: str) -> tuple[Path | None, str] | str:
            try:
                digest, taken = file_digest(sources[item]), spellings.get(item.casefold())
            except OSError as error:
                return f"{sources[item]}: {error.strerror}."
            if taken and digests[taken] != digest:
                return f"{sources[item]}: the study has a different clip named {taken!r}."
            if taken and taken not in lost:
                return None, digest
            try:
                return copy_for_browsers(
                    sources[item], folder / CLIPS_FOLDER, taken or item, blur=blur
                ), digest
            except InputError as error:
                return str(error)

        with progress("Copying clips", len(sources)) as advance, _workers() as pool:
            for item, result in zip(sources, pool.map(prepare, sources), strict=True):
                if isinstance(result, str):
                    intake.failures.append(result)
                elif result[0] is None:
                    intake.already_there.append(item)
                else:
                    if item.casefold() not in spellings:
                        _record_clip(database, item, result[0], result[1])
                    intake.added.append(item)
                advance(1)
    listed = origins[origins["clip"].isin([*digests, *intake.added])]
    if len(listed):
        write_table(listed, folder / CLIPS_FOLDER / CLIP_LIST)
    return intake


@contextmanager
def _workers() -> Iterator[ThreadPoolExecutor]:
    """On Ctrl-C, wait for copies under way, or they would remake a folder that was cleared."""
    pool = ThreadPoolExecutor(usable_cores())
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _record_clip(database: Database, item: str, copy: Path, digest: str) -> None:
    database.rows(
        "INSERT INTO clips VALUES ((SELECT count(*) FROM clips), ?, ?, ?, ?)",
        *(item, copy.name, secrets.token_hex(8) + copy.suffix, digest),
    )


def _sources_by_item(clips: Clips, study: Path) -> dict[str, Path]:
    own = study.resolve() / CLIPS_FOLDER
    sources = by_item(
        path for path in find_media(clips, stills=True) if path.resolve().parent != own
    )
    # Many file systems would give two copies that differ only in case one file.
    spelt: dict[str, Path] = {}
    for item, path in sources.items():
        if (first := spelt.setdefault(item.casefold(), path)) != path:
            raise InputError(f"{name_some([first, path])}: these share a name; rename one.")
    return sources
