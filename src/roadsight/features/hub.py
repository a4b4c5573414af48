"""Pretrained weights from the Hugging Face hub: fetched once, checked, then used offline."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from roadsight.core.errors import RoadsightError, warn
from roadsight.core.storage import file_digest

WEIGHTS = "model.safetensors"
DINOV2, DETR = "facebook/dinov2-small", "facebook/detr-resnet-50"
_LONGEST_WAIT_S = 86_400


class Pin(NamedTuple):
    revision: str | None
    sha256: dict[str, str]


PINS = {
    DINOV2: Pin(
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        {
            "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
            WEIGHTS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        },
    ),
    DETR: Pin(
        "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        {
            "config.json": "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
            "preprocessor_config.json": (
                "0673fea2a6d3cf92cdbab3c7426c0ecdf8a4729a2a4d5199033dcd66a2b8759b"
            ),
            WEIGHTS: "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        },
    ),
}


def hub_file(repository: str, filename: str) -> Path:
    """Return the local copy of a hub file, downloading it if it is missing or damaged."""
    # The client says this in any notebook without widgets, even if it has nothing to download.
    warnings.filterwarnings("ignore", "IProgress not found")
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    revision, checksums = PINS.get(repository, Pin(None, {}))
    found = try_to_load_from_cache(repository, filename, revision=revision)
    if is_there := isinstance(found, str):
        if _is_whole(Path(found), checksums.get(filename)):
            return Path(found)
        warn(f"{found} is damaged or altered, so it is downloaded again.")
    # The client logs each retry; the error below says what matters.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    # Some hosts set a wait of years to mean no limit, which overflows the client's sockets.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_S)
    try:
        path = hf_hub_download(repository, filename, revision=revision, force_download=is_there)
    except Exception as error:  # the client's errors share no base class
        if isinstance(error, OSError) and error.errno:
            raise RoadsightError(
                f"{error.filename or repository}: the weights cannot be saved ({error.strerror}). "
                "Set HF_HOME to a folder that can be written."
            ) from error
        raise RoadsightError(
            f"{repository}: {filename} could not be downloaded from huggingface.co. The first use "
            "of a model needs the network; check the connection and the model's name."
        ) from error
    if not _is_whole(Path(path), checksums.get(filename)):
        raise RoadsightError(f"{repository}: the download of {filename} fails its check.")
    return Path(path)


def weights_digest(repository: str) -> str:
    pin = PINS.get(repository)
    return pin.sha256[WEIGHTS] if pin else file_digest(hub_file(repository, WEIGHTS))


def _is_whole(path: Path, sha256: str | None) -> bool:
    from safetensors import SafetensorError, safe_open

    if sha256 or path.name != WEIGHTS:
        return sha256 in (None, file_digest(path))
    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the loading bars and reports of `transformers`, and then restore its settings."""
    from transformers.utils import logging as settings

    verbosity, bars = settings.get_verbosity(), settings.is_progress_bar_enabled()
    settings.set_verbosity_error()
    settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        if bars:
            settings.enable_progress_bar()
