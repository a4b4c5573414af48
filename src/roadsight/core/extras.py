"""The parts of roadsight that the plain install leaves out."""

from importlib.util import find_spec

from roadsight.core.errors import RoadsightError


class MissingExtra(RoadsightError, ImportError):
    """The message gives the command that installs it."""


def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False


def require_extra(job: str, *modules: str, extra: str = "torch") -> None:
    """Say how to install `extra` if it, or one of the `modules` that it brings, is missing."""
    if not all(map(is_installed, modules or [extra])):
        raise MissingExtra(
            f'{job} needs the {extra} extra. Install it with: pip install "roadsight[{extra}]"'
        )
