"""Prometheus and Hindsight for the on-call commands, which work without either and say what is then missing."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from twiceshy.cli import prometheus_options, variables
from twiceshy.cli.variables import setting

_Command = Callable[..., Awaitable[None]]


def with_prometheus(command: _Command) -> _Command:
    @prometheus_options.connection
    @functools.wraps(command)
    async def run(*arguments: Any, **values: Any) -> None:
        from twiceshy.clients.prometheus.reader import Prometheus

        prometheus = Prometheus(prometheus_options.take_connection(values))
        await command(*arguments, prometheus=prometheus, **values)

    return run


def with_memory(command: _Command) -> _Command:
    @setting("--hindsight-url", type=variables.url, help="The operator's Hindsight, as this machine reaches it.")
    @variables.hindsight_api_key
    @variables.bank_name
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
