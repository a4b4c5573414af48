"""A JSON list of records as rows of text, as jsPsych and Label Studio export it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from roadsight.core.errors import InputError
from roadsight.core.text_files import check_size, read_text


def json_rows(path: Path) -> Iterator[tuple[int, Sequence[str]]]:
    """Yield a header and then each record. A record's number stands for its line."""
    try:
        records = [flat for record in json.loads(read_text(path)) for flat in _flattened(record)]
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error}).") from None
    except AttributeError, KeyError, TypeError:
        raise InputError(f"{path}: this is not a list of records, so it is no table.") from None
    header = list(dict.fromkeys(key for record in records for key in record))
    # Records with keys of their own would make a table far larger than the file.
    check_size(path, 4 * len(header) * len(records))
    yield 0, header
    for number, record in enumerate(records, 1):
        yield number, [_as_text(record.get(key, "")) for key in header]


def _flattened(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A task of Label Studio's holds its annotations. Give each the columns of its CSV export."""
    if not {"data", "annotations"} <= record.keys():
        yield record
        return
    for annotation in record["annotations"]:
        rater = annotation.get("completed_by", "")
        results = [] if annotation.get("was_cancelled") else annotation["result"]
        yield {
            **record["data"],
            **{result["from_name"]: _answer(result["value"]) for result in results},
            "annotator": rater.get("email", "") if isinstance(rater, dict) else rater,
            "annotation_id": annotation.get("id", ""),
            "lead_time": annotation.get("lead_time"),
        }


def _answer(value: dict[str, Any]) -> object:
    return value["choices"][0] if len(value.get("choices", ())) == 1 else [value]


def _as_text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which is no character.
    return text.encode(errors="replace").decode()
