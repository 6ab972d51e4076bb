"""`twiceshy doctor`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import emit, grid, put, styled, toned
from twiceshy.cli.servers import with_memory, with_prometheus
from twiceshy.report.text import tally

if TYPE_CHECKING:
    from twiceshy.clients.memory.bank import Bank
    from twiceshy.clients.prometheus.reader import Prometheus


def _account(text: str) -> str:
    namespace, _, name = text.partition(":")
    if not name or ":" in name:
        raise ValueError("write it as NAMESPACE:NAME")
    return f"{variables.namespace(namespace)}:{name}"


@click.command()
@click.option(
    "--service-account",
    type=_account,
    default="twiceshy-system:twiceshy",
    metavar="NS:NAME",
    help="The operator's service account, whose rights are checked.",
)
@variables.git_config
@variables.output
@all_namespaces
@in_cluster
@with_prometheus
@with_memory
async def doctor(
    place: Place, prometheus: "Prometheus", bank: "Bank", service_account: str, git_config: Path | None, output: str
) -> None:
    """Check the installation and every policy, and say how to fix each fault.

    It changes nothing. Exits with 1 if it finds an error.
    """
    from twiceshy.clients.git.hosts import Hosts
    from twiceshy.clients.git.settings import GitError, read_repositories
    from twiceshy.oncall.doctor.examine import examine

    try:
        hosts = Hosts(read_repositories(git_config))
    except GitError as error:
        raise click.ClickException(str(error)) from error
    try:
        results = await examine(place.cluster, prometheus, bank, hosts, place.scope, service_account)
    finally:
        await hosts.close()
    if output == "text":
        rows: list[tuple[object, ...]] = []
        for each in results:
            rows.append((toned(each.state), each.check, each.message))
            rows += [(styled(""), styled(""), styled(f"Fix: {each.fix}", "bold"))] if each.fix else []
        put(grid(rows), "", styled(tally(Counter(each.state for each in results))), wrap=False)
    else:
        emit({"items": [each.to_json() for each in results]}, output)
    if any(each.state == "error" for each in results):
        raise click.exceptions.Exit(1)
