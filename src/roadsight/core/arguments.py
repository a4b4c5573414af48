"""Taking a public function's arguments in the forms that people give them."""

from collections.abc import Callable, Collection, Iterable
from functools import wraps
from numbers import Real
from pathlib import Path, PurePath
from typing import Any

from roadsight.core.errors import InputError


def as_list(given: Any) -> list[Any]:
    """One value, any number of them, or None for none."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} {value!r} is not one of {', '.join(choices)}.")


def public[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Give a function plain values: `~/` read as a shell does, and NumPy's numbers as Python's."""

    @wraps(function)
    def tidied(*values: Any, **named: Any) -> Result:
        named = {key: _plain(value) for key, value in named.items()}
        seed = named.get("seed", 0)
        if not (isinstance(seed, int) and 0 <= seed < 2**63):
            raise InputError(
                f"the seed must be a whole number from 0 to {2**63 - 1}, not {seed!r}."
            )
        return function(*map(_plain, values), **named)

    return tidied


def _plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    if isinstance(value, str | PurePath) and Path(value).parts[:1] == ("~",):
        return Path(value).expanduser()
    return value.item() if isinstance(value, Real) and hasattr(value, "item") else value
