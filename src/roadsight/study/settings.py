"""The settings and wording of a study, which its owner edits in `study.toml`."""

import secrets
import tomllib
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import Pairing
from roadsight.core.errors import InputError, name_some
from roadsight.core.storage import write_bytes
from roadsight.core.text_files import read_text
from roadsight.study.words import complete_words, still_english, words_section

SETTINGS_FILE = "study.toml"
_COMPARISONS_PER_CLIP = {"active": 52, "random": 70}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, str_strip_whitespace=True)

    version: Literal[1]
    lang: str = Field("en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$")
    title: str = Field(min_length=1)
    question: str = Field(min_length=1)
    hint: str
    instructions: str
    consent: str
    contact: str = ""
    licence_question: str
    require_licence: bool
    pairing: Pairing
    practice_pairs: int = Field(ge=0, le=100)
    pairs_per_rater: int = Field(ge=1, le=100_000)
    check_every: int = Field(ge=0)
    break_every: int = Field(ge=0)
    comparisons_per_clip: int = Field(ge=1)
    max_raters: int = Field(ge=0)
    completion_code: str
    screen_out_code: str
    full_code: str = ""
    words: dict[str, Any] = Field({}, validate_default=True)

    @field_validator("words")
    @classmethod
    def _complete(cls, words: dict[str, Any]) -> dict[str, str]:
        return complete_words(words)

    @property
    def reminders(self) -> list[str]:
        """What the owner has probably yet to edit."""
        found = []
        if not self.contact:
            found.append(f"Raters are shown no contact: set `contact` in {SETTINGS_FILE}.")
        if self.lang.lower().split("-")[0] != "en" and (names := still_english(self.words)):
            found.append(f"Under [words] in {SETTINGS_FILE}, {name_some(names)} are in English.")
        return found


def write_default_settings(folder: Path, *, pairing: Pairing, pairs_per_rater: int) -> None:
    require_choice("pairing", pairing, _COMPARISONS_PER_CLIP)
    text = Template((files("roadsight.study") / SETTINGS_FILE).read_text("utf-8")).substitute(
        pairing=pairing,
        pairs_per_rater=pairs_per_rater,
        comparisons_per_clip=_COMPARISONS_PER_CLIP[pairing],
        **{
            f"{end}_code": secrets.token_hex(4).upper()
            for end in ("completion", "screen_out", "full")
        },
    )
    text += words_section()
    _parse(text, "the new study")
    write_bytes(folder / SETTINGS_FILE, text.encode())


def read_settings(folder: Path) -> Settings:
    return _parse(read_text(folder / SETTINGS_FILE), str(folder / SETTINGS_FILE))


def _parse(text: str, place: str) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{place}: this is not valid TOML: {error}.") from None
    except ValidationError as error:
        faults = "; ".join(
            f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ').lower()}"
            for fault in error.errors()
        )
        raise InputError(f"{place}: {faults}.") from None
