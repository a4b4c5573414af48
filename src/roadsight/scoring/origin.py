"""What a folder of results records about its run, so that its footage and model can be found."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.core.file_systems import absolute, is_remote
from roadsight.core.storage import PathLike
from roadsight.scoring.sources import SourceFile, shared_folder

RUN_FILE = "run.json"
FORMAT_VERSION = 1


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

    @classmethod
    def of(
        cls, files: list[SourceFile], out: PathLike | None, model: object, fingerprint: str
    ) -> "Origin":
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
        )


def run_record(origin: Origin, card: dict[str, object], quantiles: list[float]) -> bytes:
    told = {key: value for key, value in card.items() if not key.endswith("_digests")}
    record = {"card": told, "rating_quantiles": quantiles, "origin": asdict(origin)}
    return json.dumps({"version": FORMAT_VERSION, **record}).encode()


def read_run_record(path: Path) -> tuple[Origin, dict[str, object], list[float]]:
    if not path.is_file():
        return Origin(), {}, []
    try:
        record = json.loads(path.read_bytes())
        if record["version"] <= FORMAT_VERSION:
            return Origin(**record["origin"]), record["card"], record["rating_quantiles"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: the file is damaged. Delete it, or score again.") from None
    raise InputError(f"{path}: these results are from a newer roadsight; upgrade to open them.")
