"""Pretrained weights from the Hugging Face hub: fetched once, then used offline."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadsight.errors import RoadsightError


def hub_file(repository: str, filename: str) -> Path:
    """Return the local copy of a hub file, downloading it on first use."""
    # The client says this in any notebook without widgets, even if it has nothing to download.
    warnings.filterwarnings("ignore", "IProgress not found")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, filename)
    if isinstance(cached, str):
        return Path(cached)
    # The client logs each retry; the error below says what matters.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(repository, filename))
    except Exception as error:  # the client's errors share no base class
        if isinstance(error, OSError) and error.errno:
            raise
        raise RoadsightError(
            f"{repository}: {filename} could not be downloaded from huggingface.co. The first use "
            "of a model needs the network; check the connection and the model's name."
        ) from error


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
