"""Taking a public function's arguments in the forms that people give them."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from roadsight.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def as_list(given: Any) -> list[Any]:
    """One value, or any number of them."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} {value!r} is not one of {', '.join(choices)}.")


def expands_home(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Read `~/` in paths as a shell does, or results would land in a folder named `~`."""

    @wraps(function)
    def expanding(*values: Any, **named: Any) -> Result:
        return function(*map(_expand, values), **{key: _expand(named[key]) for key in named})

    return expanding


def _expand(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_expand, value))
    if isinstance(value, str | os.PathLike) and Path(value).parts[:1] == ("~",):
        return Path(value).expanduser()
    return value
