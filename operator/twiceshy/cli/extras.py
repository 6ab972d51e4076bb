"""Commands whose libraries are optional."""

import contextlib
from collections.abc import Iterator

import click


@contextlib.contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        missing = f"this needs the extra `{extra}` ({error.name} is missing)"
        raise click.ClickException(f"{missing}: install twiceshy[{extra}]") from error
