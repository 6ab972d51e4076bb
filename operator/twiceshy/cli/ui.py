"""`twiceshy ui`."""

from typing import TYPE_CHECKING

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import say
from twiceshy.cli.servers import with_memory, with_prometheus

if TYPE_CHECKING:
    from twiceshy.clients.memory.bank import Bank
    from twiceshy.clients.prometheus.reader import Prometheus


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1. With 0, any free port is used."
)
@all_namespaces
@in_cluster
@with_prometheus
@with_memory
@variables.match_threshold
async def ui(place: Place, prometheus: "Prometheus", bank: "Bank", port: int, match_threshold: float) -> None:
    """Serve the workspace, a web app that acts with your kubeconfig.

    It prints a link that holds this run's token. Without -n, it starts in all namespaces if you may see them.
    """
    import asyncio
    import signal

    from twiceshy.clients.cluster.access import Right, may
    from twiceshy.web.app import serving
    from twiceshy.web.workspace import Workspace

    chose_one = click.get_current_context().params["namespace"] and not place.everywhere
    everywhere = place.everywhere or (not chose_one and await may(place.cluster, Right("list", "incidents"), None))
    workspace = await Workspace.open(
        place.cluster, prometheus, bank, match_threshold, None if everywhere else place.namespace
    )
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    try:
        async with serving(workspace, port) as url:
            say(f"Acting as {workspace.user}. Whoever has this link on this machine can too. Ctrl-C stops it.")
            click.echo(url)
            await stopping.wait()
    except OSError as error:
        raise click.ClickException(f"cannot listen on port {port}: {error.strerror}; pick another --port") from error
