"""kubectl's flags for choosing a cluster and a namespace, for the commands that act as the user."""

import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click

from twiceshy.cli import completion, variables

if TYPE_CHECKING:
    from twiceshy.api.base import Json
    from twiceshy.clients.cluster.api import Cluster

_Command = TypeVar("_Command", bound=Callable[..., Any])
_FLAGS = (
    click.option(
        "--namespace",
        "-n",
        type=variables.namespace,
        metavar="NAME",
        shell_complete=completion.names("Namespace"),
        help="The namespace. The default is that of your kubeconfig's context.",
    ),
    click.option("--context", metavar="NAME", help="The kubeconfig's context. The default is its current one."),
    click.option(
        "--kubeconfig",
        envvar="KUBECONFIG",
        metavar="PATH",
        help="The kubeconfig file. The default is the one that kubectl uses.",
    ),
)
all_namespaces = click.option("--all-namespaces", "-A", is_flag=True, help="Look in every namespace.")


@dataclass(frozen=True)
class Place:
    cluster: "Cluster"
    namespace: str
    everywhere: bool = False

    @property
    def scope(self) -> str | None:
        """None is all namespaces."""
        return None if self.everywhere else self.namespace

    def __str__(self) -> str:
        return "any namespace" if self.everywhere else f"namespace {self.namespace}"

    async def find(self, reference: str, *kinds: str) -> "Json":
        from twiceshy.oncall.finding import find

        return await find(self.cluster, kinds, self.scope, reference)


def flags(command: _Command) -> _Command:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


@contextlib.asynccontextmanager
async def connected(values: dict[str, Any]) -> AsyncIterator[Place]:
    """Takes the flags' values out of `values`."""
    from twiceshy.clients.cluster.api import Cluster
    from twiceshy.clients.cluster.credentials import Credentials

    cluster = Cluster(await Credentials.load(values.pop("kubeconfig"), values.pop("context")))
    try:
        namespace = values.pop("namespace") or cluster.credentials.namespace()
        yield Place(cluster, namespace, values.pop("all_namespaces", False))
    finally:
        await cluster.close()


def to_the_end(work: Coroutine[Any, Any, None]) -> None:
    import asyncio

    from twiceshy.clients.cluster.api import ApiError
    from twiceshy.clients.cluster.credentials import LoginError
    from twiceshy.oncall.error_lines import CannotError, explain

    try:
        asyncio.run(work)
    except LoginError as error:
        raise click.ClickException(f"{str(error).rstrip('.')}; check --kubeconfig and --context") from error
    except (ApiError, CannotError) as error:
        raise click.ClickException(explain(error)) from error


def in_cluster(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Adds the flags, and runs the coroutine with a Place as its first argument."""

    @flags
    @functools.wraps(command)
    def run(**values: Any) -> None:
        async def work() -> None:
            async with connected(values) as place:
                await command(place, **values)

        to_the_end(work())

    return run
