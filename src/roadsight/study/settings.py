"""The settings and wording of a study, which its owner edits in `study.toml`."""

import secrets
import tomllib
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import Pairing
from roadsight.core.errors import InputError
from roadsight.core.storage import write_bytes
from roadsight.core.text_files import read_text

SETTINGS_FILE = "study.toml"
_COMPARISONS_PER_CLIP = {"active": 52, "random": 70}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, str_strip_whitespace=True)

    version: Literal[1]
    title: str = Field(min_length=1)
    question: str = Field(min_length=1)
    hint: str
    instructions: str
    consent: str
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


def write_default_settings(folder: Path, *, pairing: Pairing, pairs_per_rater: int) -> None:
    require_choice("pairing", pairing, _COMPARISONS_PER_CLIP)
    text = Template((files("roadsight.study") / SETTINGS_FILE).read_text("utf-8")).substitute(
        pairing=pairing,
        pairs_per_rater=pairs_per_rater,
        comparisons_per_clip=_COMPARISONS_PER_CLIP[pairing],
        completion_code=secrets.token_hex(4).upper(),
    )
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
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors())
        raise InputError(f"{place}: {faults}.") from None
