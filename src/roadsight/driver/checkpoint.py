"""The file that lets a stopped training run continue."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from roadsight.core.errors import InputError
from roadsight.core.model_files import open_model_file, save_model_file
from roadsight.core.storage import PathLike

KIND, VERSION = "driver checkpoint", 1
Tensors = dict[str, torch.Tensor]


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    checks: int = 0
    """How many of the validation checks are behind the run."""
    best_loss: float | None = None
    best_step: int = 0


def checkpoint_path(model: PathLike) -> Path:
    return Path(f"{model}.checkpoint")


def save_checkpoint(path: Path, run: str, progress: Progress, parts: Mapping[str, Tensors]) -> None:
    """`run` identifies the data and the settings."""
    arrays = {
        f"{part}/{name}": value.cpu().numpy()
        for part, tensors in parts.items()
        for name, value in tensors.items()
    }
    details = {"run": run, "progress": asdict(progress)}
    save_model_file(path, kind=KIND, version=VERSION, details=details, arrays=arrays)


def open_checkpoint(path: Path, run: str) -> tuple[Progress, dict[str, Tensors]]:
    details, arrays = open_model_file(path, kind=KIND, newest_version=VERSION)
    if details["run"] != run:
        raise InputError(
            f"{path}: this is from an unfinished run with other logs or settings. Repeat that "
            "command to finish it, or delete this file to start afresh."
        )
    parts: dict[str, Tensors] = {}
    for key, array in arrays.items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = torch.tensor(array)
    return Progress(**details["progress"]), parts
