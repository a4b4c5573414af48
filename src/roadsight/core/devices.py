"""Choosing where a network runs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import Device
from roadsight.core.errors import InputError
from roadsight.core.extras import is_installed, require_extra

if TYPE_CHECKING:
    import torch


def choose_device(device: str = "auto") -> str:
    """Resolve `auto` to `cuda` or `cpu`, and check that a named device exists."""
    require_choice("device", device, get_args(Device))
    # Importing torch takes seconds, so skip it where there is plainly no NVIDIA driver.
    if device == "cpu" or (device == "auto" and not (_has_nvidia_driver() and _has_gpu_code())):
        return "cpu"
    require_extra(f"the device {device}")
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if not {"cuda": torch.cuda, "mps": torch.backends.mps}[device].is_available():
        raise InputError(f"device {device!r} is not available on this machine; use cpu or auto.")
    return device


def fastest_dtype(device: "torch.device") -> "torch.dtype":
    """bfloat16 where the hardware has instructions for it; elsewhere it is emulated, slowly."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def _has_gpu_code() -> bool:
    return is_installed("torch") and is_installed("transformers")


def _has_nvidia_driver() -> bool:
    signs = ["/dev/nvidiactl", "/dev/dxg", "C:/Windows/System32/nvcuda.dll"]
    return any(Path(sign).exists() for sign in signs)
