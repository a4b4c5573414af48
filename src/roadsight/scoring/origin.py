"""What a folder of results records about its run, so that its footage and model can be found."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.core.file_systems import absolute, is_remote
from roadsight.core.storage import PathLike
from roadsight.scoring.drives import Drive
from roadsight.scoring.sources import SourceFile, shared_folder

RUN_FILE = "run.json"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Origin:
    """Results from before this record was kept have all its defaults."""

    folders: list[str] = field(default_factory=list)
    """Where the videos' names start: as it was, and then from the results, if both have moved."""
    sizes: dict[str, int] = field(default_factory=dict)
    """By name. A camera reuses its names, so a name alone does not identify a file."""
    locations: dict[str, str] = field(default_factory=dict)
    """Of the few files whose names in a table are not their names on disk."""
    model: str | None = None
    fingerprint: str | None = None
    frame_rate: float | None = None
    joined: dict[str, list[tuple[str, float, float]]] = field(default_factory=dict)
    """By drive of several files, the name of each and its start and end. Version 1 had none."""

    @classmethod
    def of(
        cls,
        files: list[SourceFile],
        drives: Mapping[str, Drive],
        out: PathLike | None,
        model: object,
        fingerprint: str,
    ) -> Origin:
        folder = shared_folder(files)
        folders = [folder] * bool(folder)
        if out is not None and folder and Path(folder).anchor == Path(absolute(out)).anchor != "":
            folders.append(Path(os.path.relpath(folder, out)).as_posix())
        if isinstance(model, PathLike) and model != "starter" and not is_remote(model):
            model = absolute(model)
        return cls(
            folders,
            {file.name: file.size for file in files},
            {
                file.name: file.location
                for file in files
                if not folder or file.location != folder + file.name
            },
            model if isinstance(model, str) else None,
            fingerprint,
            files[0].frame_rate,
            {
                name: [(file.survey.file.name, file.start_s, file.end_s) for file in drive]
                for name, drive in drives.items()
                if len(drive) > 1
            },
        )


class RunNote(str):
    """A run's record in a data frame's `attrs`, which pandas copies at each step.

    It drops them all when it joins tables whose `attrs` differ, so runs at one rate are equal.
    """

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RunNote) and self._frame_rate() == other._frame_rate()

    def _frame_rate(self) -> float | None:
        return json.loads(self)["origin"]["frame_rate"]


RunRecord = tuple[Origin, dict[str, object], list[float]]


def run_record(origin: Origin, card: dict[str, object], quantiles: list[float]) -> bytes:
    told = {key: value for key, value in card.items() if not key.endswith("_digests")}
    record = {"card": told, "rating_quantiles": quantiles, "origin": asdict(origin)}
    return json.dumps({"version": FORMAT_VERSION, **record}).encode()


def read_run_record(text: bytes | str | None, name: object) -> RunRecord:
    if text is None:
        return Origin(), {}, []
    try:
        record = json.loads(text)
        if record["version"] <= FORMAT_VERSION:
            return Origin(**record["origin"]), record["card"], record["rating_quantiles"]
    except ValueError, KeyError, TypeError:
        raise InputError(f"{name}: the record is damaged. Delete it, or score again.") from None
    raise InputError(f"{name}: these results are from a newer roadsight; upgrade to open them.")
