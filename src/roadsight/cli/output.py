"""The last line of every command that writes files."""

import typer


def wrote(*paths: object, inside: object = None) -> None:
    """Name the files to look at first. `inside` is their folder, which may be a URL."""
    folder = "" if inside is None else f"{str(inside or '.').rstrip('/')}/"
    *others, last = (f"{folder}{path}" for path in paths if path)
    typer.echo(f"Wrote {', '.join(others)}{' and ' * bool(others)}{last}")
