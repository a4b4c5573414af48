"""Recording what a model was fitted on, and recognising it again at evaluation."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.storage import file_digest, json_digest
from roadsight.load.copies import has_look, look_digests


def training_record(clips: pd.DataFrame) -> dict[str, list[str]]:
    """Digests for a model's card, which give away neither footage nor names."""
    return {
        "clip_digests": sorted(_file_digests(clips)),
        "look_digests": sorted(look_digests(clips["path"])),
        "item_digests": sorted(_name_digests(clips["item"])),
        "label_digests": sorted(_label_digests(clips)),
        "group_digests": sorted(set(_name_digests(clips["group"]))),
    }


def is_training_clip(card: Mapping[str, Any], clips: pd.DataFrame) -> np.ndarray:
    """The same bytes, or else the same look, or the same name and rating."""
    # Ratings on a coarse scale would often be equal by chance.
    precise = clips["mu"].round(1).ne(clips["mu"].round(4)).any()
    same_label = np.isin(_label_digests(clips), card.get("label_digests", []))
    seen = np.isin(_file_digests(clips), card["clip_digests"]) | (same_label & precise)
    looks = card.get("look_digests")
    return seen | has_look(clips["path"], looks) if looks else seen


def is_training_item(card: Mapping[str, Any], items: Iterable[str]) -> np.ndarray:
    return np.isin(_name_digests(items), card.get("item_digests", []))


def is_training_drive(card: Mapping[str, Any], clips: pd.DataFrame) -> np.ndarray:
    return np.isin(_name_digests(clips["group"]), card.get("group_digests", []))


def _file_digests(clips: pd.DataFrame) -> list[str]:
    return [file_digest(path)[:16] for path in clips["path"]]


def _label_digests(clips: pd.DataFrame) -> list[str]:
    return _name_digests(clips["item"] + clips["mu"].round(4).map(" {:.2f}".format))


def _name_digests(names: Iterable[str]) -> list[str]:
    return [json_digest(name)[:12] for name in names]
