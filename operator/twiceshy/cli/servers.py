"""Prometheus and Hindsight for the on-call commands, which work without either and say what is then missing."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from twiceshy.cli import prometheus_options, variables
from twiceshy.cli.variables import setting

_Command = Callable[..., Awaitable[None]]
_Any = TypeVar("_Any", bound=Callable[..., Any])


def with_prometheus(command: _Command) -> _Command:
    @prometheus_options.connection
    @functools.wraps(command)
    async def run(*arguments: Any, **values: Any) -> None:
        from twiceshy.clients.prometheus.reader import Prometheus

        prometheus = Prometheus(prometheus_options.take_connection(values))
        await command(*arguments, prometheus=prometheus, **values)

    return run


def memory_options(command: _Any) -> _Any:
    url = setting("--hindsight-url", type=variables.url, help="The operator's Hindsight, as this machine reaches it.")
    return url(variables.hindsight_api_key(variables.bank_name(command)))


def with_memory(command: _Command) -> _Command:
    @memory_options
    @functools.wraps(command)
    async def run(
        *arguments: Any, hindsight_url: str | None, hindsight_api_key: str | None, bank: str, **values: Any
    ) -> None:
        from twiceshy.clients.memory.bank import Bank

        opened = Bank(hindsight_url, bank, hindsight_api_key)
        try:
            await command(*arguments, bank=opened, **values)
        finally:
            await opened.close()

    return run
