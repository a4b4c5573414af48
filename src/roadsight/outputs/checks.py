"""Refusing, before any long work, an output that cannot be written or would destroy something."""

import os
from collections.abc import Iterable
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.core.model_files import model_file_kind
from roadsight.core.storage import PathLike, require_file

_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".txt", "")


def check_output(out: PathLike | None, *inputs: object) -> None:
    if out is None:
        return
    if Path(out).parts[:1] == ("s3:",):
        raise InputError(f"{out}: only score writes to S3; give a local path.")
    require_file(Path(out))
    target = Path(out).resolve()
    paths = (Path(one) for one in inputs if isinstance(one, str | os.PathLike))
    if target.exists() and any(path.exists() and path.samefile(target) for path in paths):
        raise InputError(f"{out}: this file is part of the input; write elsewhere.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"{folder}: this is a file; give a folder for the results.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: permission to write there is denied.")


def check_output_folder(out: PathLike | None, names: Iterable[str], *inputs: object) -> None:
    """`names` are the results that one of the inputs could be called."""
    if out is not None:
        for name in ("report.html", *names):
            check_output(Path(out, name), *inputs)


def check_table_output(out: PathLike | None, *inputs: object) -> None:
    check_output(out, *inputs)
    if out is not None and Path(out).suffix.lower() not in _TABLE_SUFFIXES:
        raise InputError(f"{out}: the result is a table; name it .csv, .tsv or .parquet.")


def check_model_output(out: PathLike | None, *inputs: object) -> None:
    """A model may have any name, so only the contents tell what it would replace."""
    check_output(out, *inputs)
    if out is not None and Path(out).is_file() and Path(out).stat().st_size:
        try:
            model_file_kind(Path(out))
        except InputError:
            raise InputError(f"{out}: this file is not a model, so it is not replaced.") from None
