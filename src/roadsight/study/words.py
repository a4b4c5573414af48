"""The words on a rater's page, which the owner may replace under `[words]` in `study.toml`."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi", "arab", "hebr"}


def words_section() -> str:
    return (files("roadsight.study") / "words.toml").read_text("utf-8")


@cache
def english() -> dict[str, str]:
    return dict(tomllib.loads(words_section())["words"])


def complete_words(given: dict[str, Any]) -> dict[str, str]:
    """Add the English for each word left out. Raise `ValueError` for one that cannot be shown."""
    for name, text in given.items():
        if name not in english():
            raise ValueError(f"{name} is not one of them; settings go above the line [words]")
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"{name} needs some text in quotes")
        if _gaps(text) != (gaps := _gaps(english()[name])):
            raise ValueError(
                f"{name} must have {' and '.join(sorted(gaps)) or 'no name in braces'}"
            )
    return english() | given


def still_english(words: dict[str, str]) -> list[str]:
    """Single words are not counted, since many languages share `Pause` and `No`."""
    return [name for name, text in words.items() if text == english()[name] and " " in text]


def text_direction(lang: str) -> str:
    tags = set(lang.lower().split("-")[:1]) | set(re.findall(r"-([a-z]{4})\b", lang.lower()))
    return "rtl" if tags & _RIGHT_TO_LEFT and not tags & {"latn", "deva", "cyrl"} else "ltr"


def _gaps(text: str) -> set[str]:
    return set(re.findall(r"\{\w+\}", text))
