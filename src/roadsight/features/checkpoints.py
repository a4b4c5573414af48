"""Weights in a file that the user names."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike, file_digest

if TYPE_CHECKING:
    from torch import Tensor


def locate_weights(path: PathLike, sha256: str | None) -> tuple[Path, str]:
    """Return the file and its digest. A saved model gives the digest that it was fitted with."""
    found = Path(path)
    if sha256 and not found.is_file():
        found = Path(os.environ.get("ROADSIGHT_WEIGHTS", found))
    if not found.is_file():
        hint = " The model needs it; if it has moved, set ROADSIGHT_WEIGHTS to its path."
        raise InputError(f"{found}: there is no such weights file.{hint if sha256 else ''}")
    digest = file_digest(found)
    if sha256 not in (None, digest):
        raise InputError(f"{found}: these are not the weights that the model was fitted with.")
    return found.absolute(), digest


def read_checkpoint(path: Path) -> dict[str, "Tensor"]:
    """Read the tensors of a PyTorch or safetensors file, without running code from it."""
    import safetensors.torch
    import torch

    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about old pickle protocols
            state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # the reader's errors share no base class
        if "not in the zipfile format" in str(error):
            raise InputError(
                f"{path}: this PyTorch cannot safely read checkpoints in its old format, or the "
                'file is damaged. `pip install "torch<2.15"` gives one that can.'
            ) from None
        raise InputError(
            f"{path}: this is not a checkpoint of plain tensors. It is damaged, or it holds code, "
            "which is never run."
        ) from None
    if isinstance(state, dict):
        state = state.get("state_dict", state)
    if not isinstance(state, dict):
        raise InputError(f"{path}: the checkpoint holds no named weights.")
    return {
        str(name).removeprefix("module."): value
        for name, value in state.items()
        if isinstance(value, torch.Tensor)
    }
