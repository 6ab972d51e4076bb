"""Open the bank that a memory command works on."""

import contextlib
import functools
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from twiceshy.cli import variables
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.cli.variables import setting

if TYPE_CHECKING:
    from twiceshy.clients.memory.bank import Bank
    from twiceshy.clients.memory.index_cache import IndexCache

_Result = TypeVar("_Result")
_READ_SECONDS = 60


@dataclass(frozen=True)
class Place:
    url: str | None
    api_key: str | None
    bank: str
    data_dir: Path | None

    def run(self, work: Callable[["Bank"], Coroutine[Any, Any, _Result]]) -> _Result:
        import asyncio

        from twiceshy.clients.memory.bank import Bank, MemoryDownError

        async def with_the_bank(url: str) -> _Result:
            bank = Bank(url, self.bank, self.api_key, _READ_SECONDS)
            try:
                return await work(bank)
            except MemoryDownError as error:
                raise click.ClickException(str(error)) from error
            finally:
                await bank.close()

        with contextlib.ExitStack() as stack:
            if not (url := self.url):
                stack.enter_context(needing_the_sandbox())
                from twiceshy.sandbox.local_memory import default_data_folder, local_hindsight

                url = stack.enter_context(local_hindsight(self.data_dir or default_data_folder(), say))
            return asyncio.run(with_the_bank(url))

    @property
    def cache(self) -> "IndexCache":
        from twiceshy.clients.memory.index_cache import IndexCache

        return IndexCache(self.url or str(self.data_dir), self.bank)


def on_a_bank(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags that say where memory is, and passes them on as `place`."""

    @setting(
        "--hindsight-url",
        type=variables.url,
        help="The address of Hindsight. Without it, a local one runs for this command.",
    )
    @variables.hindsight_api_key
    @variables.bank_name
    @setting(
        "--data-dir",
        type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
        help="Where the local Hindsight keeps its data.",
    )
    @functools.wraps(command)
    def with_place(
        hindsight_url: str | None, hindsight_api_key: str | None, bank: str, data_dir: Path | None, **values: Any
    ) -> None:
        command(Place(hindsight_url, hindsight_api_key, bank, data_dir), **values)

    return with_place
