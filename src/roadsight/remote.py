"""Locations that may be s3:// URLs."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from roadsight.errors import InputError
from roadsight.storage import PathLike

S3 = "s3://"


def is_remote(location: PathLike) -> bool:
    return str(location).startswith(S3)


def absolute(location: PathLike) -> str:
    """The form that means the same to a worker in another folder."""
    return str(location) if is_remote(location) else str(Path(location).absolute())


def open_remote(url: str) -> tuple[Any, str]:
    """Return Arrow's file system for the URL, and its key there."""
    key = url.removeprefix(S3).rstrip("/")
    bucket = key.partition("/")[0]
    if "@" in bucket or ":" in bucket:
        raise InputError("an s3:// URL may not hold keys; set AWS_ACCESS_KEY_ID and its secret.")
    return _bucket_files(bucket, os.environ.get("AWS_ENDPOINT_URL")), key


@cache
def _bucket_files(bucket: str, endpoint: str | None) -> Any:
    from pyarrow.fs import S3FileSystem, resolve_s3_region

    if endpoint:
        return S3FileSystem(endpoint_override=endpoint)
    return S3FileSystem(region=resolve_s3_region(bucket))
