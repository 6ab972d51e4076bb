"""kubectl's flags for choosing a cluster and a namespace, for the commands that act as the user."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from twiceshy.cli import options

if TYPE_CHECKING:
    from twiceshy.cluster.api import Cluster
    from twiceshy.model.base import Json

_FLAGS = (
    click.option("--namespace", "-n", type=options.namespace, help="The default is the context's."),
    click.option("--context", help="The kubeconfig's context. The default is its current one."),
    click.option("--kubeconfig", envvar="KUBECONFIG", metavar="PATH", help="The default is kubectl's."),
)


@dataclass(frozen=True)
class Place:
    cluster: "Cluster"
    namespace: str

    async def get(self, kind: str, name: str) -> "Json":
        """Also takes `remediation/NAME`, as `kubectl get -o name` prints it."""
        name = name.rpartition("/")[2]
        if name.strip(".") and (found := await self.cluster.get(kind, self.namespace, name)):
            return found
        hint = f"kubectl get {kind.lower()}s -A lists them"
        raise click.ClickException(f"there is no {kind} {name!r} in namespace {self.namespace}; {hint}")


def in_cluster(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Adds the flags, and runs the coroutine with a Place as its first argument."""

    @functools.wraps(command)
    def run(namespace: str | None, context: str | None, kubeconfig: str | None, **values: Any) -> None:
        import asyncio

        from twiceshy.cluster.api import ApiError, Cluster
        from twiceshy.cluster.credentials import Credentials, LoginError

        async def connected() -> None:
            cluster = Cluster(await Credentials.load(kubeconfig, context))
            try:
                await command(Place(cluster, namespace or cluster.credentials.namespace()), **values)
            finally:
                await cluster.close()

        try:
            asyncio.run(connected())
        except (ApiError, LoginError) as error:
            raise click.ClickException(f"{' '.join(str(error).split())}; check --context and your rights") from error

    for flag in reversed(_FLAGS):
        run = flag(run)
    return run
